#include "Toolchain.h"

#include "lld/Common/Driver.h"
#include "nn/CodeGen/CPU/Triples.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"

LLD_HAS_DRIVER(elf)

using namespace llvm;
using namespace nn;

/// Kernels arrive tiled, unrolled and vectorised. What is left is to share and
/// hoist addresses, so the usual pipeline would only cost time.
constexpr StringLiteral kPasses =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,simplifycfg)";

Expected<Toolchain> Toolchain::create(const Triple &triple) {
  const Target *target = findTarget(triple);
  if (!target)
    return createStringError("target '" + triple.str() + "' is not supported");
  Toolchain toolchain;
  toolchain.machine.reset(
      target->createTargetMachine(triple, triple.isX86() ? "x86-64" : "generic",
                                  "", TargetOptions(), Reloc::PIC_));
  return toolchain;
}

void Toolchain::optimize(Module &module) {
  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  module.setPICLevel(PICLevel::BigPIC);

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, kPasses));
  passes.run(module, modules);
}

void Toolchain::compile(Module &module, raw_pwrite_stream &object) {
  legacy::PassManager passes;
  machine->addPassesToEmitFile(passes, object, nullptr,
                               CodeGenFileType::ObjectFile);
  passes.run(module);
}

Error Toolchain::link(Module &module, raw_ostream &library) {
  SmallString<128> input;
  int descriptor = -1;
  if (std::error_code error =
          sys::fs::createTemporaryFile("nn", "o", descriptor, input))
    return createStringError("cannot make a temporary file: " +
                             error.message());
  std::string output = (input + ".so").str();
  FileRemover inputRemover(input), outputRemover(output);
  raw_fd_ostream object(descriptor, /*shouldClose=*/true);
  compile(module, object);
  object.close();
  if (std::error_code error = object.error()) {
    object.clear_error();
    return createFileError(input, error);
  }

  std::string messages;
  raw_string_ostream log(messages);
  lld::Result result = lld::lldMain(
      {"ld.lld", "-shared", "--threads=1", input.c_str(), "-o", output.c_str()},
      log, log, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0)
    return createStringError("linking failed: " + messages);
  auto linked = MemoryBuffer::getFile(output);
  if (!linked)
    return createFileError(output, linked.getError());
  library << (*linked)->getBuffer();
  return Error::success();
}
