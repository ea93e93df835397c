#include "Linker.h"

#include "llvm/ObjCopy/ConfigManager.h"
#include "llvm/ObjCopy/ObjCopy.h"
#include "llvm/Object/Binary.h"

#include "llvm/Object/ELF.h"

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace nn;

Expected<std::string> nn::mergeObjects(MutableArrayRef<ObjectBytes> objects) {
  if (objects.size() == 1)
    return objects.front().str().str();
  LinkJob job({lld::Gnu, &lld::elf::link},
              {"ld.lld", "--relocatable", "--threads=1"});
  job.add(objects);
  Expected<std::string> linked = job.run("merged.o");
  if (!linked)
    return linked.takeError();
  auto binary = object::createBinary({*linked, ""});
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
