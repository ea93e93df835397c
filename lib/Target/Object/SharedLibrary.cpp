// A library is linked without any SDK. Its code calls only what LLVM makes of
// copies, fills and large frames, so a few names stand in for the C library.

#include "Linker.h"

#include "llvm/BinaryFormat/ELF.h"
#include "llvm/InterfaceStub/ELFObjHandler.h"
#include "llvm/InterfaceStub/IFSStub.h"
#include "llvm/Object/COFFImportFile.h"
#include "llvm/Support/FormatVariadic.h"

LLD_HAS_DRIVER(elf)
LLD_HAS_DRIVER(coff)
LLD_HAS_DRIVER(macho)

using namespace llvm;
using namespace nn;

constexpr StringLiteral kMemoryFunctions[] = {"memcpy", "memmove", "memset"};

/// Android's loader looks for a symbol only in the libraries that are named.
static Error writeBionicStub(StringRef path, const Triple &triple) {
  ifs::IFSStub stub;
  stub.SoName = "libc.so";
  stub.Target.Arch = ELF::convertTripleArchTypeToEMachine(triple.getArch());
  stub.Target.BitWidth = triple.isArch64Bit() ? ifs::IFSBitWidthType::IFS64
                                              : ifs::IFSBitWidthType::IFS32;
  stub.Target.Endianness = ifs::IFSEndiannessType::Little;
  for (StringRef name : kMemoryFunctions)
    stub.Symbols.emplace_back(name.str()).Type = ifs::IFSSymbolType::Func;
  return ifs::writeBinaryStub(path, stub);
}

static Expected<std::string> linkElf(MutableArrayRef<ObjectBytes> objects,
                                     const Triple &triple, StringRef name) {
  std::vector<std::string> arguments{"ld.lld", "-shared", "--threads=1"};
  if (triple.isAndroid())
    arguments.insert(arguments.end(),
                     {"-zmax-page-size=16384", "-zcommon-page-size=16384",
                      "--no-undefined", "-soname=" + name.str()});
  LinkJob job({lld::Gnu, &lld::elf::link}, arguments);
  job.add(objects);
  job.add("script",
          formatv("SECTIONS {{ {0} : {{ *({0}) } } INSERT AFTER .bss;",
                  kWeightsSection)
              .str());
  if (triple.isAndroid())
    job.add("libc.so",
            [&](StringRef path) { return writeBionicStub(path, triple); });
  return job.run("library");
}

static Expected<std::string> linkDll(MutableArrayRef<ObjectBytes> objects,
                                     StringRef name) {
  // MinGW's stack probe is Windows' own by another name. _fltused is only
  // named.
  LinkJob job({lld::WinLink, &lld::coff::link},
              {"lld-link", "/dll", "/noentry", "/nodefaultlib", "/noimplib",
               "/lldignoreenv", "/brepro", "/threads:1",
               "/alternatename:___chkstk_ms=__chkstk",
               "/alternatename:_fltused=__ImageBase"});
  job.add(objects);
  auto import = [&](StringRef library, ArrayRef<StringLiteral> functions) {
    std::vector<object::COFFShortExport> exports(functions.size());
    for (auto [entry, function] : zip(exports, functions))
      entry.Name = function;
    job.add(library + ".lib", [&](StringRef path) {
      return object::writeImportLibrary(library, path, exports,
                                        COFF::IMAGE_FILE_MACHINE_AMD64,
                                        /*MinGW=*/false);
    });
  };
  import("msvcrt.dll", kMemoryFunctions);
  import("kernel32.dll", StringLiteral("__chkstk"));
  return job.run(name);
}

static Expected<std::string> linkDylib(MutableArrayRef<ObjectBytes> objects,
                                       const Triple &triple, StringRef name) {
  std::string platform = triple.isMacOSX()                 ? "macos"
                         : triple.isSimulatorEnvironment() ? "ios-simulator"
                                                           : "ios",
              version = triple.getOSVersion().getAsString();
  LinkJob job({lld::Darwin, &lld::macho::link},
              {"ld64.lld", "-dylib", "-arch", "arm64", "-platform_version",
               platform, version, version, "-install_name",
               "@rpath/" + name.str(), "-headerpad_max_install_names",
               "-adhoc_codesign", "-x", "--threads=1"});
  job.add(objects);
  job.add("libSystem.tbd",
          formatv(R"(--- !tapi-tbd
tbd-version: 4
targets: [ arm64-{0} ]
install-name: /usr/lib/libSystem.B.dylib
exports:
  - targets: [ arm64-{0} ]
    symbols: [ dyld_stub_binder, _bzero, _{1} ]
...
)",
                  platform, join(ArrayRef(kMemoryFunctions), ", _"))
              .str());
  return job.run(name);
}

Expected<std::string> nn::linkLibrary(MutableArrayRef<ObjectBytes> objects,
                                      const Triple &triple, StringRef name) {
  return triple.isOSBinFormatCOFF()    ? linkDll(objects, name)
         : triple.isOSBinFormatMachO() ? linkDylib(objects, triple, name)
                                       : linkElf(objects, triple, name);
}
