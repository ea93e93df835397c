#include "Linker.h"

#include "lld/Common/Driver.h"
#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

#include "llvm/Object/ELF.h"
#include "llvm/Support/FormatVariadic.h"
#include <deque>

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace nn;

/// Frees each object once it is in its file. lld takes one that is text as a
/// script.
static Expected<std::unique_ptr<MemoryBuffer>>
link(MutableArrayRef<ObjectBytes> objects, const char *mode,
     StringRef script = "") {
  std::deque<SmallString<128>> paths;
  std::deque<FileRemover> removers;
  SmallVector<const char *> arguments{"ld.lld", mode, "--threads=1"};
  SmallVector<ObjectBytes> scripts(!script.empty(), script);
  for (ObjectBytes &object : concat<ObjectBytes>(objects, scripts)) {
    SmallString<128> &path = paths.emplace_back();
    int descriptor = -1;
    if (std::error_code error =
            sys::fs::createTemporaryFile("nn", "o", descriptor, path))
      return createStringError("cannot make a temporary file: " +
                               error.message());
    removers.emplace_back(path);
    raw_fd_ostream file(descriptor, /*shouldClose=*/true);
    file << ObjectBytes(std::move(object));
    file.close();
    if (std::error_code error = file.error()) {
      file.clear_error();
      return createFileError(path, error);
    }
    arguments.push_back(path.c_str());
  }
  std::string output = (paths.front() + ".out").str(), messages;
  removers.emplace_back(output);
  arguments.append({"-o", output.c_str()});
  raw_string_ostream log(messages);
  if (lld::lldMain(arguments, log, log, {{lld::Gnu, &lld::elf::link}})
          .retCode != 0)
    return createStringError("linking failed: " + messages);
  auto linked = MemoryBuffer::getFile(output);
  if (!linked)
    return createFileError(output, linked.getError());
  return std::move(*linked);
}

Expected<std::string> nn::linkLibrary(MutableArrayRef<ObjectBytes> objects) {
  auto linked =
      link(objects, "-shared",
           formatv("SECTIONS {{ {0} : {{ *({0}) } } INSERT AFTER .bss;",
                   kWeightsSection)
               .str());
  if (!linked)
    return linked.takeError();
  return (*linked)->getBuffer().str();
}

Expected<std::string> nn::mergeObjects(MutableArrayRef<ObjectBytes> objects) {
  if (objects.size() == 1)
    return objects.front().str().str();
  auto linked = link(objects, "--relocatable");
  if (!linked)
    return linked.takeError();
  auto binary = object::createBinary(**linked);
  if (!binary)
    return binary.takeError();
  objcopy::ConfigManager config;
  config.ELF.LocalizeHidden = true;
  std::string merged;
  raw_string_ostream os(merged);
  if (Error error = objcopy::executeObjcopyOnBinary(config, **binary, os))
    return error;
  return merged;
}

template <typename Elf>
static void appendWeights(std::string &file, uint64_t size) {
  Elf elf = cantFail(Elf::create(file));
  auto sections = cantFail(elf.sections());
  auto &section = const_cast<typename Elf::Elf_Shdr &>(
      *find_if(sections, [&](const typename Elf::Elf_Shdr &each) {
        return cantFail(elf.getSectionName(each)) == kWeightsSection;
      }));
  uint64_t offset = alignTo(file.size(), section.sh_addralign);
  for (const typename Elf::Elf_Phdr &each : cantFail(elf.program_headers())) {
    if (each.p_type != ELF::PT_LOAD || each.p_vaddr < section.sh_addr)
      continue;
    if (each.p_vaddr > section.sh_addr)
      reportFatalInternalError("the weights are not the last segment");
    auto &segment = const_cast<typename Elf::Elf_Phdr &>(each);
    segment.p_offset = offset =
        alignTo(file.size(), segment.p_align.value(), segment.p_vaddr.value());
    segment.p_filesz = size;
    segment.p_memsz = size;
  }
  section.sh_offset = offset;
  section.sh_size = size;
  file.resize(offset);
}

void nn::appendWeightsSection(std::string &file, uint64_t size) {
  if (file[ELF::EI_CLASS] == ELF::ELFCLASS32)
    return appendWeights<object::ELF32LEFile>(file, size);
  appendWeights<object::ELF64LEFile>(file, size);
}
