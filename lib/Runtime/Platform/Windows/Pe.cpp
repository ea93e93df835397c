#include "Runtime/Platform/LibraryFile.h"
#include "Win32.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/model_abi.h"

#include <cstring>

namespace nn::runtime {

const size_t sharedObjectHeaderBytes = sizeof(IMAGE_DOS_HEADER);

bool hasSharedObjectMagic(Bytes start) {
  return start.size() >= 2 && std::memcmp(start.data(), "MZ", 2) == 0;
}

nn_status LibraryFile::readTables() {
  IMAGE_DOS_HEADER stub{};
  if (read(0, stub.e_magic) != NN_OK || stub.e_magic != IMAGE_DOS_SIGNATURE)
    return stub.e_magic == IMAGE_FILE_MACHINE_AMD64
               ? unlinked(".dll")
               : foreign("it is not a DLL");
  NN_TRY(read(0, stub));
  IMAGE_NT_HEADERS64 header;
  NN_TRY(read(DWORD(stub.e_lfanew), header));
  if (header.Signature != IMAGE_NT_SIGNATURE ||
      !(header.FileHeader.Characteristics & IMAGE_FILE_DLL))
    return foreign("it is not a DLL");
  NN_TRY(checkArchitecture(
      header.FileHeader.Machine == IMAGE_FILE_MACHINE_AMD64   ? NN_ARCH_X86_64
      : header.FileHeader.Machine == IMAGE_FILE_MACHINE_ARM64 ? NN_ARCH_AARCH64
                                                              : 0));
  std::vector<IMAGE_SECTION_HEADER> sections;
  NN_TRY(readList(stub.e_lfanew + offsetof(IMAGE_NT_HEADERS64, OptionalHeader) +
                      header.FileHeader.SizeOfOptionalHeader,
                  header.FileHeader.NumberOfSections, sections));
  for (const IMAGE_SECTION_HEADER &section : sections)
    NN_TRY(addSegment({section.VirtualAddress, section.PointerToRawData,
                       section.SizeOfRawData}));

  auto readAt = [&](uint64_t place, uint64_t count, auto &list) {
    NN_TRY(locate(place, count * sizeof list[0]));
    return readList(place, count, list);
  };
  // The names lie within this range too.
  auto [start, bytes] =
      header.OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
  IMAGE_EXPORT_DIRECTORY table;
  if (bytes < sizeof table)
    return NN_OK;
  std::string all;
  NN_TRY(readAt(start, bytes, all));
  std::memcpy(&table, all.data(), sizeof table);
  std::vector<DWORD> names, addresses;
  std::vector<WORD> numbers;
  NN_TRY(readAt(table.AddressOfNames, table.NumberOfNames, names));
  NN_TRY(readAt(table.AddressOfNameOrdinals, table.NumberOfNames, numbers));
  NN_TRY(readAt(table.AddressOfFunctions, table.NumberOfFunctions, addresses));
  for (size_t i = 0; i < names.size(); ++i)
    if (names[i] - start < bytes && numbers[i] < addresses.size())
      exports.push_back(
          {all.c_str() + (names[i] - start), addresses[numbers[i]]});
  return NN_OK;
}

} // namespace nn::runtime
