#include "Runtime/Platform/LibraryFile.h"
#include "nn/Runtime/Platform/SharedObject.h"
#include "nn/Runtime/model_abi.h"

#include <cstring>
#include <elf.h>
#include <link.h>

namespace nn::runtime {

const size_t sharedObjectHeaderBytes = sizeof(ElfW(Ehdr));

bool hasSharedObjectMagic(Bytes start) {
  return start.size() >= SELFMAG &&
         std::memcmp(start.data(), ELFMAG, SELFMAG) == 0;
}

nn_status LibraryFile::readTables() {
  ElfW(Ehdr) header{};
  if (readBytes(0, header.e_ident, SELFMAG) != NN_OK ||
      !hasSharedObjectMagic(bytesAt(header.e_ident, SELFMAG)))
    return foreign("it is not an ELF file");
  NN_TRY(read(0, header));
  if (header.e_ident[EI_DATA] != ELFDATA2LSB)
    return foreign("it is not little-endian");
  // Up to here, files of 32 and of 64 bits have the same fields.
  if (header.e_type == ET_REL)
    return unlinked(".so");
  NN_TRY(checkArchitecture(header.e_machine == EM_X86_64    ? NN_ARCH_X86_64
                           : header.e_machine == EM_AARCH64 ? NN_ARCH_AARCH64
                           : header.e_machine == EM_ARM     ? NN_ARCH_ARM
                                                            : 0));
  if (header.e_ident[EI_CLASS] !=
      (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32))
    return foreign(sizeof(void *) == 8 ? "it is not 64-bit"
                                       : "it is not 32-bit");
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(ElfW(Phdr)))
    return foreign("it is not a shared library");
  // The section headers come last, so this notices a cut anywhere.
  std::vector<ElfW(Shdr)> sections;
  NN_TRY(readList(header.e_shoff, header.e_shnum, sections));
  std::vector<ElfW(Phdr)> parts;
  NN_TRY(readList(header.e_phoff, header.e_phnum, parts));
  for (const ElfW(Phdr) &part : parts)
    NN_TRY(part.p_type == PT_LOAD
               ? addSegment({part.p_vaddr, part.p_offset, part.p_filesz})
               : checkRange(part.p_offset, part.p_filesz));

  // The section gives the count of symbols, whichever hash table the linker
  // made for them.
  for (const ElfW(Shdr) &table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size())
      continue;
    const ElfW(Shdr) &strings = sections[table.sh_link];
    std::vector<ElfW(Sym)> symbols;
    std::string names;
    NN_TRY(
        readList(table.sh_offset, table.sh_size / sizeof symbols[0], symbols));
    NN_TRY(readList(strings.sh_offset, strings.sh_size, names));
    for (const ElfW(Sym) &entry : symbols)
      if (entry.st_shndx != SHN_UNDEF && entry.st_name < names.size() &&
          ELF64_ST_TYPE(entry.st_info) == STT_OBJECT)
        exports.push_back({names.c_str() + entry.st_name, entry.st_value});
    return NN_OK;
  }
  return foreign("it has no section of dynamic symbols");
}

} // namespace nn::runtime
