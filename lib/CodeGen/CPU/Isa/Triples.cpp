#include "nn/CodeGen/CPU/Triples.h"

#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

using namespace llvm;

Triple nn::getTriple(StringRef name) {
  return Triple(name.empty() ? sys::getProcessTriple()
                             : Triple::normalize(name));
}

bool nn::isMicrocontroller(const Triple &triple) {
  return triple.getArch() == Triple::thumb &&
         triple.getOS() == Triple::UnknownOS;
}

static bool isSupported(const Triple &triple) {
  switch (triple.getArch()) {
  case Triple::x86_64:
    return triple.isOSLinux() && !triple.isX32();
  case Triple::aarch64:
    return triple.isOSLinux() && triple.getEnvironment() != Triple::GNUILP32;
  case Triple::arm:
    return triple.isOSLinux() && triple.getSubArch() == Triple::ARMSubArch_v7 &&
           triple.isHardFloatABI();
  case Triple::thumb:
    return nn::isMicrocontroller(triple) &&
           triple.getSubArch() == Triple::ARMSubArch_v7em &&
           triple.getEnvironment() == Triple::EABIHF;
  case Triple::wasm32:
    return triple.isOSWASI();
  default:
    return false;
  }
}

const Target *nn::findTarget(const Triple &triple) {
  if (!isSupported(triple))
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
