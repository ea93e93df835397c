#include "Toolchain.h"

#include "Reachable.h"

#include "nn/CodeGen/CPU/Triples.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace nn;

/// Kernels arrive tiled, unrolled and vectorised. What is left is to share and
/// hoist addresses, so the usual pipeline would only cost time.
constexpr StringLiteral kPasses =
    "function(early-cse,instcombine<no-verify-fixpoint>,simplifycfg,"
    "loop-mssa(loop-rotate,licm),early-cse,simplifycfg)";

static std::unique_ptr<TargetMachine> createMachine(const Triple &triple) {
  // Functions name their own features. These are for the object's attributes.
  StringRef features = triple.isARM()     ? "+neon"
                       : triple.isThumb() ? "+vfp4d16sp"
                                          : "";
  return std::unique_ptr<TargetMachine>(findTarget(triple)->createTargetMachine(
      triple, triple.isX86() ? "x86-64" : "generic", features, TargetOptions(),
      hasSharedLibraries(triple) ? Reloc::PIC_ : Reloc::Static));
}

void nn::setTarget(Module &module, const Triple &triple) {
  module.setTargetTriple(triple);
  module.setDataLayout(createMachine(triple)->createDataLayout());
  if (hasSharedLibraries(triple))
    module.setPICLevel(PICLevel::BigPIC);
  // Each system's ABI asks for its own way to walk a stack.
  for (Function &function : module) {
    if (!function.isDeclaration() && triple.isOSWindows())
      function.setUWTableKind(UWTableKind::Default);
    if (!function.isDeclaration() && triple.isOSDarwin())
      function.addFnAttr("frame-pointer", "non-leaf");
  }
}

static void optimize(Module &module, TargetMachine &machine) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, kPasses));
  passes.run(module, modules);
}

void nn::optimize(Module &module) {
  ::optimize(module, *createMachine(module.getTargetTriple()));
}

static ObjectBytes compile(Module &module, TargetMachine &machine) {
  ::optimize(module, machine);
  ObjectBytes object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  machine.addPassesToEmitFile(passes, stream, nullptr,
                              CodeGenFileType::ObjectFile);
  passes.run(module);
  return object;
}

static bool namesNoFunction(Function &function) {
  return none_of(instructions(function), [](Instruction &instruction) {
    return any_of(instruction.operand_values(), [](Value *operand) {
      return isa<Function>(operand) &&
             !cast<Function>(operand)->isDeclaration();
    });
  });
}

/// Groups of kernels. None, if starting again for each would cost more than it
/// saves.
static std::vector<SmallVector<Function *>> findParts(Module &module) {
  constexpr size_t minInstructions = 4000, maxParts = 32;
  size_t size =
             std::max(minInstructions, module.getInstructionCount() / maxParts),
         filled = size;
  std::vector<SmallVector<Function *>> parts;
  for (Function &function : module) {
    if (function.isDeclaration() || !function.hasLocalLinkage() ||
        !namesNoFunction(function))
      continue;
    if (filled >= size) {
      parts.emplace_back();
      filled = 0;
    }
    parts.back().push_back(&function);
    filled += function.getInstructionCount();
  }
  if (parts.size() < 3)
    parts.clear();
  return parts;
}

static std::vector<ObjectBytes>
compileInParts(Module &module, ArrayRef<SmallVector<Function *>> parts) {
  for (ArrayRef<Function *> part : parts) {
    for (Function *function : part) {
      function->setLinkage(GlobalValue::ExternalLinkage);
      function->setVisibility(GlobalValue::HiddenVisibility);
    }
  }
  std::vector<ObjectBytes> objects(1 + parts.size());
  std::unique_ptr<TargetMachine> own = createMachine(module.getTargetTriple());
  DefaultThreadPool pool;
  for (auto [object, part] : zip(drop_begin(objects), parts)) {
    // A context serves one thread, and bitcode is the way to another.
    raw_svector_ostream bitcode(object);
    WriteBitcodeToFile(*cloneReachable(part), bitcode);
    for (Function *function : part)
      function->deleteBody();
    pool.async([&object] {
      LLVMContext context;
      std::unique_ptr<Module> copy =
          cantFail(parseBitcodeFile({object, ""}, context));
      object = compile(*copy, *createMachine(copy->getTargetTriple()));
    });
  }
  objects.front() = compile(module, *own);
  pool.wait();
  return objects;
}

Expected<std::string> nn::buildObject(Module &module) {
  // Only ELF objects can be joined into one.
  std::vector<ObjectBytes> objects =
      module.getTargetTriple().isOSBinFormatELF()
          ? compileInParts(module, findParts(module))
          : compileInParts(module, {});
  return mergeObjects(objects);
}

Expected<std::string> nn::buildLibrary(Module &module, StringRef name) {
  Triple triple = module.getTargetTriple();
  if (triple.isOSWindows())
    for (GlobalValue &value : module.global_values())
      if (value.hasExternalLinkage() && !value.isDeclaration())
        value.setDLLStorageClass(GlobalValue::DLLExportStorageClass);
  std::vector<ObjectBytes> objects = compileInParts(module, findParts(module));
  return linkLibrary(objects, triple, name);
}
