#include "nn/CodeGen/CPU/Isa.h"

#include "nn/Runtime/model_abi.h"

using namespace mlir;
using namespace nn::cpu;

/// Without it, LLVM splits half of the VNNI instructions in two again.
constexpr StringLiteral kKeepDotProducts = ",+fast-dpwssd";

static constexpr Isa kIsas[] = {
    {.name = "avx512vnni",
     .architecture = llvm::Triple::x86_64,
     .features =
         "+avx2,+fma,+avx512f,+avx512bw,+avx512dq,+avx512vl,+avx512vnni",
     .runtimeFeatures =
         NN_CPU_AVX2 | NN_CPU_FMA | NN_CPU_AVX512 | NN_CPU_AVX512_VNNI,
     .lanes = 16,
     .registers = 32,
     .hasFma = true,
     .hasRounding = true,
     .hasMaskedLoads = true,
     .dotProduct = "llvm.x86.avx512.vpdpwssd.512",
     .accumulatesDotProduct = true,
     .base = "avx512",
     .tuning = kKeepDotProducts},
    {.name = "avx512",
     .architecture = llvm::Triple::x86_64,
     .features = "+avx2,+fma,+avx512f,+avx512bw,+avx512dq,+avx512vl",
     .runtimeFeatures = NN_CPU_AVX2 | NN_CPU_FMA | NN_CPU_AVX512,
     .lanes = 16,
     .registers = 32,
     .hasFma = true,
     .hasRounding = true,
     .hasMaskedLoads = true,
     .dotProduct = "llvm.x86.avx512.pmaddw.d.512"},
    {.name = "avxvnni",
     .architecture = llvm::Triple::x86_64,
     .features = "+avx2,+fma,+avxvnni",
     .runtimeFeatures = NN_CPU_AVX2 | NN_CPU_FMA | NN_CPU_AVX_VNNI,
     .lanes = 8,
     .registers = 16,
     .hasFma = true,
     .hasRounding = true,
     .hasMaskedLoads = true,
     .dotProduct = "llvm.x86.avx512.vpdpwssd.256",
     .accumulatesDotProduct = true,
     .base = "avx2",
     .tuning = kKeepDotProducts},
    {.name = "avx2",
     .architecture = llvm::Triple::x86_64,
     .features = "+avx2,+fma",
     .runtimeFeatures = NN_CPU_AVX2 | NN_CPU_FMA,
     .lanes = 8,
     .registers = 16,
     .hasFma = true,
     .hasRounding = true,
     .hasMaskedLoads = true,
     .dotProduct = "llvm.x86.avx2.pmadd.wd"},
    {.name = "sse2",
     .architecture = llvm::Triple::x86_64,
     .features = "+sse2",
     .runtimeFeatures = 0,
     .lanes = 4,
     .registers = 16,
     .hasFma = false,
     .hasRounding = false,
     .hasMaskedLoads = false,
     .dotProduct = "llvm.x86.sse2.pmadd.wd"},
    {.name = "neon",
     .architecture = llvm::Triple::aarch64,
     .features = "+neon",
     .runtimeFeatures = 0,
     .lanes = 4,
     .registers = 32,
     .hasFma = true,
     .hasRounding = true,
     .hasMaskedLoads = false,
     .dotProduct = ""},
};

ArrayRef<Isa> nn::cpu::getAllIsas() { return kIsas; }

const Isa *nn::cpu::findIsa(StringRef name) {
  for (const Isa &isa : kIsas)
    if (isa.name == name)
      return &isa;
  return nullptr;
}

static const Isa *findNamedIsa(Attribute name) {
  auto text = dyn_cast_if_present<StringAttr>(name);
  return text ? findIsa(text) : nullptr;
}

FailureOr<SmallVector<const Isa *>> nn::cpu::getIsas(ModuleOp module) {
  SmallVector<const Isa *> isas;
  if (auto names = module->getAttrOfType<ArrayAttr>(kIsasAttr))
    isas = llvm::map_to_vector(names, findNamedIsa);
  if (isas.empty() || llvm::is_contained(isas, nullptr))
    return emitError(module.getLoc())
           << "the module needs known instruction sets in '" << kIsasAttr
           << "', as nn-cpu-select-isas writes them";
  return isas;
}

const Isa *nn::cpu::getIsa(Operation *function) {
  return findNamedIsa(function->getAttr(kIsaAttr));
}
