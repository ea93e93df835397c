#include "nn/CodeGen/CPU/Triples.h"

#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include <mutex>

using namespace llvm;

Triple nn::getTriple(StringRef name) {
  Triple triple(name.empty() ? sys::getProcessTriple()
                             : Triple::normalize(name));
  // Apple's files must name a version. The first for an arm64 Mac had these.
  if (triple.isOSDarwin() && triple.getOSVersion().getMajor() == 0)
    triple.setOSName(triple.isMacOSX() ? "macos11.0"
                                       : (triple.getOSName() + "14.0").str());
  return triple;
}

static bool isForWindows(const Triple &triple) {
  return triple.isOSBinFormatCOFF() && (triple.isWindowsGNUEnvironment() ||
                                        triple.isWindowsMSVCEnvironment());
}

static bool isForApple(const Triple &triple) {
  return !triple.isArm64e() && triple.isOSBinFormatMachO() &&
         (triple.getOS() == Triple::MacOSX || triple.getOS() == Triple::IOS) &&
         !triple.isMacCatalystEnvironment();
}

bool nn::isMicrocontroller(const Triple &triple) {
  return triple.getArch() == Triple::thumb &&
         triple.getOS() == Triple::UnknownOS;
}

static bool isSupported(const Triple &triple) {
  switch (triple.getArch()) {
  case Triple::x86_64:
    return isForWindows(triple) || (triple.isOSLinux() && !triple.isX32());
  case Triple::aarch64:
    return isForApple(triple) ||
           (triple.isOSLinux() && triple.getEnvironment() != Triple::GNUILP32);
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
