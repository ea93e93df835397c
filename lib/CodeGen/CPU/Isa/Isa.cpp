#include "nn/CodeGen/CPU/Isa.h"

#include "nn/Runtime/model_abi.h"

using namespace mlir;
using namespace nn::cpu;

using enum Operand;
using enum Multiplier::Form;

/// Without it, LLVM splits half of the VNNI instructions in two again.
constexpr StringLiteral kKeepDotProducts = ",+fast-dpwssd";
/// Pairs of loads would undo a tile's order, and load no more in a cycle.
constexpr StringLiteral kKeepLoadsApart = ",+disable-ldp";

static constexpr Isa extend(const Isa &base, StringLiteral name,
                            StringLiteral features, uint64_t runtimeFeatures,
                            ArrayRef<Multiplier> multipliers) {
  Isa isa = base;
  isa.name = name;
  isa.features = features;
  isa.runtimeFeatures |= runtimeFeatures;
  isa.multipliers = multipliers;
  isa.base = &base;
  isa.tuning = base.architecture == llvm::Triple::x86_64 ? kKeepDotProducts
                                                         : base.tuning;
  return isa;
}

constexpr Multiplier kSse2Multipliers[] = {
    {I16, I16, 2, "llvm.x86.sse2.pmadd.wd", false}};
constexpr Isa kSse2{.name = "sse2",
                    .architecture = llvm::Triple::x86_64,
                    .features = "+sse2",
                    .runtimeFeatures = 0,
                    .lanes = 4,
                    .registers = 16,
                    .hasFma = false,
                    .hasRounding = false,
                    .hasMaskedLoads = false,
                    .hasHalfConversions = false,
                    .multipliers = kSse2Multipliers};

constexpr Multiplier kAvx2Multipliers[] = {
    {U8, S8, 4, "llvm.x86.avx2.pmadd.ub.sw", false, Lanes,
     "llvm.x86.avx2.pmadd.wd"},
    {U8, S8, 4, "llvm.x86.avx2.pmadd.ub.sw", false, Lanes,
     "llvm.x86.avx2.pmadd.wd", "", /*movesSigns=*/true},
    {I16, I16, 2, "llvm.x86.avx2.pmadd.wd", false}};
constexpr Isa kAvx2{.name = "avx2",
                    .architecture = llvm::Triple::x86_64,
                    .features = "+avx2,+fma,+f16c",
                    .runtimeFeatures = NN_CPU_AVX2 | NN_CPU_FMA | NN_CPU_F16C,
                    .lanes = 8,
                    .registers = 16,
                    .hasFma = true,
                    .hasRounding = true,
                    .hasMaskedLoads = true,
                    .hasHalfConversions = true,
                    .byteShuffle = "llvm.x86.avx2.pshuf.b",
                    .multipliers = kAvx2Multipliers};

constexpr Multiplier kAvxVnniMultipliers[] = {
    {U8, S8, 4, "llvm.x86.avx512.vpdpbusd.256"},
    {I16, I16, 2, "llvm.x86.avx512.vpdpwssd.256"}};
constexpr Isa kAvxVnni =
    extend(kAvx2, "avxvnni", "+avxvnni", NN_CPU_AVX_VNNI, kAvxVnniMultipliers);

constexpr Multiplier kAvx512Multipliers[] = {
    {U8, S8, 4, "llvm.x86.avx512.pmaddubs.w.512", false, Lanes,
     "llvm.x86.avx512.pmaddw.d.512"},
    {I16, I16, 2, "llvm.x86.avx512.pmaddw.d.512", false}};
constexpr Isa kAvx512{
    .name = "avx512",
    .architecture = llvm::Triple::x86_64,
    .features = "+avx2,+fma,+f16c,+avx512f,+avx512bw,+avx512dq,+avx512vl",
    .runtimeFeatures = kAvx2.runtimeFeatures | NN_CPU_AVX512,
    .lanes = 16,
    .registers = 32,
    .hasFma = true,
    .hasRounding = true,
    .hasMaskedLoads = true,
    .hasHalfConversions = true,
    .byteShuffle = "llvm.x86.avx512.pshuf.b.512",
    .multipliers = kAvx512Multipliers};

constexpr Multiplier kAvx512VnniMultipliers[] = {
    {U8, S8, 4, "llvm.x86.avx512.vpdpbusd.512"},
    {I16, I16, 2, "llvm.x86.avx512.vpdpwssd.512"}};
constexpr Isa kAvx512Vnni = extend(kAvx512, "avx512vnni", "+avx512vnni",
                                   NN_CPU_AVX512_VNNI, kAvx512VnniMultipliers);

constexpr Multiplier kAvx512Bf16Multipliers[] = {
    {BF16, BF16, 2, "llvm.x86.avx512bf16.dpbf16ps.512"}};
constexpr Isa kAvx512Bf16 = extend(kAvx512Vnni, "avx512bf16", "+avx512bf16",
                                   NN_CPU_AVX512_BF16, kAvx512Bf16Multipliers);

constexpr Multiplier kAmxMultipliers[] = {
    {U8, S8, 4, "llvm.x86.tdpbusd", true, Matrices},
    {BF16, BF16, 2, "llvm.x86.tdpbf16ps", true, Matrices}};
// On these CPUs `vdpbf16ps` is slower than two multiply-adds, so only its set's
// rounding is of use.
constexpr Isa kAmx =
    extend(kAvx512Vnni, "amx", "+avx512bf16,+amx-tile,+amx-int8,+amx-bf16",
           NN_CPU_AVX512_BF16 | NN_CPU_AMX, kAmxMultipliers);

constexpr Multiplier kNeonMultipliers[] = {{I16, I16, 1}};
constexpr Isa kNeon{.name = "neon",
                    .architecture = llvm::Triple::aarch64,
                    .features = "+neon",
                    .runtimeFeatures = 0,
                    .lanes = 4,
                    .registers = 32,
                    .hasFma = true,
                    .hasRounding = true,
                    .hasMaskedLoads = false,
                    .hasHalfConversions = true,
                    .multipliers = kNeonMultipliers,
                    .tuning = kKeepLoadsApart};

constexpr Multiplier kDotProdMultipliers[] = {
    {S8, S8, 4, "llvm.aarch64.neon.sdot"}};
constexpr Isa kDotProd = extend(kNeon, "dotprod", "+dotprod",
                                NN_CPU_ARM_DOTPROD, kDotProdMultipliers);

constexpr Multiplier kFp16Multipliers[] = {
    {F16, F16, 1, "llvm.aarch64.neon.fmlal"}};
constexpr Isa kFp16 = extend(kDotProd, "fp16", "+fullfp16,+fp16fml",
                             NN_CPU_ARM_FHM, kFp16Multipliers);

constexpr Multiplier kI8mmMultipliers[] = {
    {S8, S8, 8, "llvm.aarch64.neon.smmla", true, Squares}};
constexpr Isa kI8mm =
    extend(kFp16, "i8mm", "+i8mm", NN_CPU_ARM_I8MM, kI8mmMultipliers);

constexpr Multiplier kBf16Multipliers[] = {
    {BF16, BF16, 4, "llvm.aarch64.neon.bfmmla", true, Squares},
    {BF16, BF16, 2, "llvm.aarch64.neon.bfdot"}};
constexpr Isa kBf16 =
    extend(kI8mm, "bf16", "+bf16", NN_CPU_ARM_BF16, kBf16Multipliers);

constexpr Isa kNeon32{.name = "neon32",
                      .architecture = llvm::Triple::arm,
                      .features = "+neon",
                      .runtimeFeatures = 0,
                      .lanes = 4,
                      .registers = 16,
                      .hasFma = false,
                      .hasRounding = false,
                      .hasMaskedLoads = false,
                      .hasHalfConversions = false,
                      .multipliers = kNeonMultipliers};

constexpr Isa kHelium{.name = "helium",
                      .architecture = llvm::Triple::thumb,
                      // Without the loops' pass, LLVM drops copies of vectors.
                      .features = "+mve.fp,+lob",
                      .runtimeFeatures = 0,
                      .lanes = 4,
                      .registers = 8,
                      .hasFma = true,
                      // Not of float64.
                      .hasRounding = false,
                      .hasMaskedLoads = false,
                      .hasHalfConversions = true,
                      .multipliers = kNeonMultipliers,
                      .isOnRequest = true};

// A vector is four of the core's own registers.
constexpr Multiplier kDspMultipliers[] = {
    {I16, I16, 2, "llvm.arm.smlad", true, Lanes, "", "llvm.arm.sxtb16"}};
constexpr Isa kDsp{.name = "dsp",
                   .architecture = llvm::Triple::thumb,
                   .features = "+dsp,+vfp4d16sp",
                   .runtimeFeatures = 0,
                   .lanes = 4,
                   .registers = 4,
                   .hasFma = true,
                   .hasRounding = false,
                   .hasMaskedLoads = false,
                   .hasHalfConversions = true,
                   .multipliers = kDspMultipliers};

constexpr Multiplier kSimd128Multipliers[] = {
    {I16, I16, 2, "llvm.wasm.dot", false}};
constexpr Isa kSimd128{.name = "simd128",
                       .architecture = llvm::Triple::wasm32,
                       .features = "+simd128",
                       .runtimeFeatures = 0,
                       .lanes = 4,
                       // What engines leave of an x86 CPU's.
                       .registers = 14,
                       .hasFma = false,
                       .hasRounding = true,
                       .hasMaskedLoads = false,
                       .hasHalfConversions = false,
                       .multipliers = kSimd128Multipliers};

constexpr const Isa *kIsas[] = {
    &kAmx,    &kAvx512Bf16, &kAvx512Vnni, &kAvx512, &kAvxVnni, &kAvx2,
    &kSse2,   &kBf16,       &kI8mm,       &kFp16,   &kDotProd, &kNeon,
    &kNeon32, &kHelium,     &kDsp,        &kSimd128};

ArrayRef<const Isa *> nn::cpu::getAllIsas() { return kIsas; }

const Isa *nn::cpu::findIsa(StringRef name) {
  for (const Isa *isa : kIsas)
    if (isa->name == name)
      return isa;
  return nullptr;
}

std::string Isa::getFeatures() const {
  return (base ? base->getFeatures() + "," : "") + features.str();
}

static bool serves(const Multiplier &multiplier, const Factors &factors) {
  if ((!multiplier.widening.empty() &&
       !(multiplier.movesSigns ? factors.reusesWeights
                               : factors.hasSmallPairs)) ||
      (multiplier.form == Matrices && !factors.fillsMatrices) ||
      (multiplier.form == Squares && factors.needsLanes))
    return false;
  // Any narrower integer widens to it.
  if (multiplier.input == I16)
    return llvm::is_contained({U8, S8, I16}, factors.input);
  return multiplier.weight == factors.weight &&
         multiplier.input ==
             (factors.mayRound ? factors.weight : factors.input);
}

const Multiplier &Isa::chooseMultiplier(const Factors &factors) const {
  for (const Multiplier &multiplier : multipliers)
    if (serves(multiplier, factors))
      return multiplier;
  static constexpr Multiplier floats{F32, F32, 1}, doubles{F64, F64, 1};
  return base                   ? base->chooseMultiplier(factors)
         : factors.input == F64 ? doubles
                                : floats;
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
