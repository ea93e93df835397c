// A right device rounds in its own way. Where sums cancel, an argmax is tied or
// quantised layers follow each other, that moves an output past any fixed
// tolerance. So the step's own sensitivity decides:
//
//  1. Elements within the tolerance are right. The rest are outliers.
//  2. The CPU version runs again, on inputs that are perturbed by about what
//     rounding does. Trials come in opposite pairs, so one of each tips a tie.
//  3. An outlier is right if a trial moves the CPU's own value comparably far.
//     After quantised layers noise also reaches elements that the trials left
//     saturated. There any element's move counts, if the tensor as a whole has
//     moved comparably far.
//  4. Any that is left is wrong, unless a NaN or an infinity was involved that
//     the device did not invent: hardware differs in those.
//  5. Plain integers, such as tokens, cannot be perturbed, except for bytes
//     that the step quantises. Where a network reads only such integers, a few
//     differing choices may or may not be ties.

#include "ResultComparator.h"

#include "Runtime/Model/Hash.h"

#include <cmath>

namespace nn::runtime {

constexpr uint32_t trialCount = 16;
/// How much further than a trial the device may be from the CPU.
constexpr Number trialMargin = 3;

static uint64_t padded(uint64_t bytes) {
  return (bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

bool ResultComparator::Copies::layOut(std::span<const uint32_t> slots,
                                      const Tensors &originals) {
  uint64_t total = 0;
  for (uint32_t slot : slots)
    total += padded(originals.bytes(slot)) +
             padded(originals.shape(slot).size_bytes());
  auto *next = static_cast<std::byte *>(memory.resize(total));
  if (!next)
    return false;
  tensors.clear();
  for (uint32_t slot : slots) {
    Shape shape = originals.shape(slot);
    auto *dims = reinterpret_cast<int64_t *>(next);
    std::ranges::copy(shape, dims);
    next += padded(shape.size_bytes());
    uint64_t bytes = originals.bytes(slot);
    tensors.push_back(
        {sizeof(nn_tensor), uint32_t(shape.size()), dims, next, bytes});
    next += padded(bytes);
  }
  return true;
}

nn_status ResultComparator::makeRoom(uint32_t step) {
  errorBounds.resize(model.steps[step].output_count);
  return expected.layOut(model.steps[step].outputSlots(), tensors)
             ? NN_OK
             : fail(NN_OUT_OF_MEMORY, "no memory for the result check");
}

nn_status ResultComparator::computeExpected(uint32_t step) {
  return cpu.runOnCopies(compilation.region(step).run, step,
                         tensors.inputsOf(step), expected.data());
}

void ResultComparator::findOutliers(const Step &step) {
  const Tolerances &tolerances = compilation.device(step.device).tolerances;
  outliers.clear();
  for (uint32_t output = 0; output < step.output_count; ++output) {
    uint32_t slot = step.outputs[output];
    if (std::memcmp(tensors.data(slot), expected[output].data,
                    tensors.bytes(slot)) == 0)
      continue;
    Elements onDevice = elementsOf(slot),
             onCpu = elementsOf(slot, expected[output].data);
    const ErrorBound &allowed = errorBounds[output] =
        tolerances.errorBound(model.slots[slot].dtype, onCpu);
    for (size_t i = 0; i < onCpu.size(); ++i)
      if (!allowed.admits(onDevice, onCpu, i))
        outliers.push_back({i, output, !std::isfinite(onCpu[i])});
  }
}

static bool quantizesInside(const Step &step) {
  return std::ranges::count(std::span(step.ops, step.op_count),
                            std::string_view("nn.quantize")) > 0;
}

bool ResultComparator::compoundsLevels(const Step &step) const {
  return step.op_count > 1 &&
         compilation.device(step.device).tolerances.allowsRoundingOfLevels() &&
         (quantizesInside(step) ||
          std::ranges::any_of(step.inputSlots(), [&](uint32_t slot) {
            return model.slots[slot].scale != 0;
          }));
}

bool ResultComparator::canPerturb(const Step &step, uint32_t slot) const {
  const Slot &declared = model.slots[slot];
  bool arePixels = (declared.dtype == NN_UINT8 || declared.dtype == NN_INT8) &&
                   quantizesInside(step);
  return findDataType(declared.dtype).isFloat() ||
         ((declared.scale != 0 || arePixels) && compoundsLevels(step));
}

/// A float moves by a share of its tolerance. Where quantised ops follow each
/// other, a value moves by one level. Other integers are exact, and stay.
void ResultComparator::perturb(const Step &step, uint32_t input,
                               uint32_t trial) {
  uint32_t slot = step.inputs[input];
  const Slot &declared = model.slots[slot];
  void *copy = trialInputs[input].data;
  copyBytes(copy, tensors.data(slot), tensors.bytes(slot));
  const Tolerances &tolerances = compilation.device(step.device).tolerances;
  if (!canPerturb(step, slot))
    return;
  bool isFloat = findDataType(declared.dtype).isFloat();
  Elements values = elementsOf(slot);
  Number share = tolerances.relative(declared.dtype) / 4;
  Number level = isFloat && compoundsLevels(step) && quantizesInside(step)
                     ? values.scale() / 128
                     : 0;
  for (size_t i = 0; i < values.size(); ++i) {
    Number value = values[i];
    if (!std::isfinite(value))
      continue;
    uint64_t random = hashBytes(&i, sizeof i, input * trialCount + trial / 2);
    Number noise = Number(int32_t(random)) / (trial % 2 ? 0x1p31 : -0x1p31);
    values.store(copy, i,
                 value + (isFloat ? noise * (share * value + level)
                                  : std::copysign(Number(1), noise)));
  }
}

/// False if the step does not take the perturbed inputs.
bool ResultComparator::runTrial(uint32_t index, uint32_t trial) {
  const Step &step = model.steps[index];
  const Region &region = compilation.region(index);
  if (!trialInputs.layOut(step.inputSlots(), tensors) ||
      !trialOutputs.layOut(step.outputSlots(), tensors))
    throw std::bad_alloc();
  for (uint32_t input = 0; input < step.input_count; ++input)
    perturb(step, input, trial);
  auto succeeds = [&](nn_region_fn function) {
    return cpu.runOnCopies(function, index, trialInputs.data(),
                           trialOutputs.data()) == NN_OK;
  };
  // Sizes may follow from values.
  if (region.infer_shapes && !succeeds(region.infer_shapes))
    return false;
  for (uint32_t output = 0; output < step.output_count; ++output)
    if (!std::ranges::equal(
            tensors.shape(step.outputs[output]),
            Shape(trialOutputs[output].dims, trialOutputs[output].rank)))
      return false;
  return succeeds(region.run);
}

/// Zero unless a move of one of its elements stands for them all.
Number ResultComparator::findWidestMove(const Step &step, uint32_t output) {
  uint32_t slot = step.outputs[output];
  const Slot &declared = model.slots[slot];
  if (!compoundsLevels(step) ||
      (declared.scale == 0 && !findDataType(declared.dtype).isFloat()))
    return 0;
  Elements before = elementsOf(slot, expected[output].data),
           after = elementsOf(slot, trialOutputs[output].data),
           onDevice = elementsOf(slot);
  Number widest = 0, squaredMoves = 0, squaredErrors = 0;
  for (size_t i = 0; i < before.size(); ++i) {
    Number onCpu = before[i], moved = std::abs(after[i] - onCpu),
           error = onDevice[i] - onCpu;
    if (!std::isfinite(moved + error))
      continue;
    widest = std::max(widest, moved);
    squaredMoves += moved * moved;
    squaredErrors += error * error;
  }
  return squaredErrors <= trialMargin * trialMargin * squaredMoves ? widest : 0;
}

void ResultComparator::explainOutliers(const Step &step) {
  size_t kept = 0;
  uint32_t output = UINT32_MAX;
  Number widest = 0;
  for (Outlier outlier : outliers) {
    if (output != outlier.output)
      widest = findWidestMove(step, output = outlier.output);
    uint32_t slot = step.outputs[outlier.output];
    auto valueIn = [&](const void *data) {
      return elementsOf(slot, data)[outlier.index];
    };
    Number onCpu = valueIn(expected[outlier.output].data);
    Number error = std::abs(valueIn(tensors.data(slot)) - onCpu);
    Number moved = std::abs(valueIn(trialOutputs[outlier.output].data) - onCpu);
    bool isExplained = error <= errorBounds[outlier.output].at(onCpu) +
                                    trialMargin * std::max(moved, widest);
    // An eighth of a quantised range is too much to pass on, whatever the
    // cause.
    const Slot &declared = model.slots[slot];
    bool isLarge =
        declared.scale != 0 &&
        error > std::ldexp(1, 8 * nn_dtype_bytes(declared.dtype) - 3);
    if (isExplained && std::isfinite(moved) && !isLarge)
      continue;
    outlier.isInconclusive |= isExplained || !std::isfinite(moved);
    outlier.isTooFar = isLarge;
    outliers[kept++] = outlier;
  }
  outliers.resize(kept);
}

bool ResultComparator::mayBeTied(uint32_t index) const {
  const Step &step = model.steps[index];
  auto isRare = [&](Outlier outlier) {
    uint32_t slot = step.outputs[outlier.output];
    return !findDataType(model.slots[slot].dtype).isFloat() &&
           outliers.size() <= 2 + elementsOf(slot).size() / 128;
  };
  return step.op_count > 1 && compilation.region(index).constant_count > 0 &&
         std::ranges::none_of(
             step.inputSlots(),
             [&](uint32_t slot) { return canPerturb(step, slot); }) &&
         std::ranges::all_of(outliers, isRare);
}

ResultComparator::Verdict ResultComparator::compare(uint32_t index,
                                                    bool weighsRounding) {
  const Step &step = model.steps[index];
  findOutliers(step);
  size_t atFirst = outliers.size();
  for (uint32_t trial = 0;
       weighsRounding && trial < trialCount && !outliers.empty(); ++trial) {
    // Rounding would have explained some of so many by now.
    if (trial == 4 && atFirst >= 32 && outliers.size() > atFirst * 15 / 16)
      break;
    if (runTrial(index, trial))
      explainOutliers(step);
  }
  if (outliers.empty())
    return Verdict::Right;

  bool readsNan = false, readsOnlyFinite = true;
  for (uint32_t slot : step.inputSlots()) {
    readsNan |= elementsOf(slot).holdsNan();
    readsOnlyFinite &= elementsOf(slot).areAllFinite();
  }
  auto unexplained = std::ranges::find_if(outliers, [&](Outlier outlier) {
    return !outlier.isInconclusive && !readsNan &&
           (readsOnlyFinite ||
            std::isfinite(
                elementsOf(step.outputs[outlier.output])[outlier.index]));
  });
  bool isWrong = unexplained != outliers.end();
  Outlier named = isWrong ? *unexplained : outliers.front();
  uint32_t slot = step.outputs[named.output];
  Tolerances::describeMismatch(
      model.slots[slot], named.index, elementsOf(slot)[named.index],
      elementsOf(slot, expected[named.output].data)[named.index],
      errorBounds[named.output]);
  if (isWrong)
    return mayBeTied(index) ? Verdict::TooFar : Verdict::Wrong;
  return !readsNan && std::ranges::any_of(outliers, &Outlier::isTooFar)
             ? Verdict::TooFar
             : Verdict::Inconclusive;
}

} // namespace nn::runtime
