#include "nn/CodeGen/CPU/Triples.h"

#include "llvm/Support/TargetSelect.h"

using namespace llvm;

const Target *nn::findTarget(const Triple &triple) {
  // The tables are laid out as this compiler lays out model_abi.h:
  // little-endian, with 64-bit pointers.
  bool isSupported = (triple.getArch() == Triple::x86_64 ||
                      triple.getArch() == Triple::aarch64) &&
                     triple.isOSLinux() && !triple.isX32() &&
                     triple.getEnvironment() != Triple::GNUILP32;
  if (!isSupported)
    return nullptr;
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  InitializeAllAsmPrinters();
  std::string error;
  return TargetRegistry::lookupTarget(triple, error);
}
