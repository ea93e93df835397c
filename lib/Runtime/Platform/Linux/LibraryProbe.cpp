#include "Runtime/Platform/LibraryProbe.h"

#include "Runtime/Platform/CpuFeatures.h"
#include "Runtime/Support/Error.h"

#include <cerrno>
#include <cstring>
#include <link.h>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace nn::runtime {
namespace {

class ElfProbe {
public:
  ElfProbe(int descriptor, uint64_t fileBytes)
      : descriptor(descriptor), fileBytes(fileBytes) {}

  nn_status findModel(std::string &symbol) {
    NN_TRY(readHeader());
    NN_TRY(readSegments());
    NN_TRY(readSymbols());
    return findModelAmongSymbols(symbol);
  }

private:
  nn_status readHeader();
  nn_status readSegments();
  nn_status readSymbols();
  nn_status findModelAmongSymbols(std::string &symbol) const;
  nn_status checkRange(uint64_t offset, uint64_t bytes) const;
  nn_status readAtOffset(uint64_t offset, void *data, uint64_t bytes) const;
  nn_status readAtAddress(uint64_t address, void *data, uint64_t bytes) const;

  int descriptor;
  uint64_t fileBytes;
  ElfW(Ehdr) header {};
  std::vector<ElfW(Phdr)> segments;
  std::vector<ElfW(Sym)> symbols;
  std::string names;
};

} // namespace

static nn_status foreign(const char *reason) {
  return fail(NN_BAD_MODEL, "it is not a model library from nn-compile: %s",
              reason);
}

nn_status ElfProbe::checkRange(uint64_t offset, uint64_t bytes) const {
  if (offset <= fileBytes && bytes <= fileBytes - offset)
    return NN_OK;
  return fail(NN_BAD_MODEL,
              "the file is truncated: it has %" PRIu64
              " bytes, but refers to %" PRIu64 " more at offset %" PRIu64,
              fileBytes, bytes, offset);
}

nn_status ElfProbe::readAtOffset(uint64_t offset, void *data,
                                 uint64_t bytes) const {
  NN_TRY(checkRange(offset, bytes));
  ssize_t length = pread(descriptor, data, bytes, offset);
  if (length != ssize_t(bytes))
    return fail(NN_BAD_MODEL, "%s",
                length < 0 ? std::strerror(errno) : "the file is truncated");
  return NN_OK;
}

nn_status ElfProbe::readAtAddress(uint64_t address, void *data,
                                  uint64_t bytes) const {
  for (const ElfW(Phdr) &segment : segments) {
    uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset <= segment.p_filesz &&
        bytes <= segment.p_filesz - offset)
      return readAtOffset(segment.p_offset + offset, data, bytes);
  }
  return foreign("a symbol lies outside its segments");
}

nn_status ElfProbe::readHeader() {
  if (fileBytes == 0)
    return fail(NN_BAD_MODEL, "the file is empty");
  if (readAtOffset(0, header.e_ident, SELFMAG) != NN_OK ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return foreign("it is not an ELF file");
  NN_TRY(readAtOffset(0, &header, sizeof header));
  if (header.e_ident[EI_CLASS] !=
          (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32) ||
      header.e_ident[EI_DATA] != ELFDATA2LSB)
    return foreign(sizeof(void *) == 8 ? "it is not 64-bit and little-endian"
                                       : "it is not 32-bit and little-endian");
  if (header.e_type == ET_REL)
    return fail(NN_BAD_MODEL, "it is an object file: link it into a program, "
                              "or compile the model with -o NAME.so");
  if (header.e_type != ET_DYN || header.e_phentsize != sizeof(ElfW(Phdr)))
    return foreign("it is not a shared library");
  uint32_t architecture = header.e_machine == EM_X86_64    ? NN_ARCH_X86_64
                          : header.e_machine == EM_AARCH64 ? NN_ARCH_AARCH64
                          : header.e_machine == EM_ARM     ? NN_ARCH_ARM
                                                           : 0;
  if (architecture != hostArchitecture)
    return fail(NN_UNSUPPORTED_CPU, "it is for %s, but this is %s",
                architectureName(architecture),
                architectureName(hostArchitecture));
  // The section headers come last, so this notices a cut anywhere.
  return checkRange(header.e_shoff,
                    uint64_t(header.e_shnum) * header.e_shentsize);
}

nn_status ElfProbe::readSegments() {
  segments = std::vector<ElfW(Phdr)>(header.e_phnum);
  NN_TRY(readAtOffset(header.e_phoff, segments.data(),
                      segments.size() * sizeof(ElfW(Phdr))));
  for (const ElfW(Phdr) &segment : segments)
    NN_TRY(checkRange(segment.p_offset, segment.p_filesz));
  return NN_OK;
}

/// The section gives the count of symbols, whichever hash table the linker
/// made for them.
nn_status ElfProbe::readSymbols() {
  std::vector<ElfW(Shdr)> sections(header.e_shnum);
  NN_TRY(readAtOffset(header.e_shoff, sections.data(),
                      sections.size() * sizeof(ElfW(Shdr))));
  for (const ElfW(Shdr) &table : sections) {
    if (table.sh_type != SHT_DYNSYM || table.sh_link >= sections.size())
      continue;
    const ElfW(Shdr) &strings = sections[table.sh_link];
    NN_TRY(checkRange(table.sh_offset, table.sh_size));
    NN_TRY(checkRange(strings.sh_offset, strings.sh_size));
    symbols.resize(table.sh_size / sizeof(ElfW(Sym)));
    names.resize(strings.sh_size);
    NN_TRY(readAtOffset(table.sh_offset, symbols.data(),
                        symbols.size() * sizeof(ElfW(Sym))));
    return readAtOffset(strings.sh_offset, names.data(), names.size());
  }
  return foreign("it has no section of dynamic symbols");
}

nn_status ElfProbe::findModelAmongSymbols(std::string &symbol) const {
  symbol.clear();
  for (const ElfW(Sym) &entry : symbols) {
    if (entry.st_shndx == SHN_UNDEF || entry.st_name >= names.size() ||
        ELF64_ST_TYPE(entry.st_info) != STT_OBJECT)
      continue;
    std::string_view name = names.c_str() + entry.st_name;
    uint32_t magic = 0;
    if (!name.ends_with("_model") ||
        readAtAddress(entry.st_value + offsetof(nn_model, magic), &magic,
                      sizeof magic) != NN_OK ||
        magic != NN_MODEL_MAGIC)
      continue;
    if (!symbol.empty())
      return foreign("it exports more than one model");
    symbol = name;
  }
  return symbol.empty() ? foreign("it exports no model") : NN_OK;
}

nn_status findModelSymbol(int descriptor, std::string &symbol) {
  struct stat file;
  if (fstat(descriptor, &file) != 0 || !S_ISREG(file.st_mode))
    return fail(NN_BAD_MODEL, "it is not a regular file");
  return ElfProbe(descriptor, file.st_size).findModel(symbol);
}

} // namespace nn::runtime
