#include "nn/CodeGen/CPU/Triples.h"

#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

using namespace llvm;

Triple nn::getTriple(StringRef name) {
  return Triple(name.empty() ? sys::getProcessTriple()
                             : Triple::normalize(name));
}

const Target *nn::findTarget(const Triple &triple) {
  // The tables are laid out as this compiler lays out model_abi.h:
  // little-endian, with 64-bit pointers.
  bool isSupported = (triple.getArch() == Triple::x86_64 ||
                      triple.getArch() == Triple::aarch64) &&
                     triple.isOSLinux() && !triple.isX32() &&
                     triple.getEnvironment() != Triple::GNUILP32;
  if (!isSupported)
    return nullptr;
  static std::once_flag once;
  std::call_once(once, [] {
    InitializeAllTargetInfos();
    InitializeAllTargets();
    InitializeAllTargetMCs();
    InitializeAllAsmPrinters();
  });
  std::string error;
  return TargetRegistry::lookupTarget(triple, error);
}
