// A right device rounds in its own way. Where sums cancel, an argmax is tied or
// quantised layers follow each other, that moves an output past any fixed
// tolerance. So the step's own sensitivity decides:
//
//  1. Elements within the tolerance are right. The rest are suspects.
//  2. The CPU version runs again, on inputs that are disturbed by about what
//     rounding does. Trials come in opposite pairs, so one of each tips a tie.
//  3. A suspect is cleared if a trial moves the CPU's own value comparably far.
//     After quantised layers noise also reaches elements that the trials left
//     saturated. There any element's move counts, if the tensor as a whole has
//     moved comparably far.
//  4. Any that is left is wrong, unless a NaN or an infinity was involved that
//     the device did not invent: hardware differs in those.
//  5. Plain integers, such as tokens or pixels, cannot be disturbed. Where a
//     network reads only those, a few differing choices may or may not be ties.

#include "Referee.h"

#include "Hash.h"

#include <cmath>

namespace nn::runtime {

constexpr uint32_t trialCount = 16;
/// How much further than a trial the device may be from the CPU.
constexpr Number trialMargin = 3;

static uint64_t padded(uint64_t bytes) {
  return (bytes + NN_ALIGNMENT - 1) / NN_ALIGNMENT * NN_ALIGNMENT;
}

bool Referee::Copies::layOut(std::span<const uint32_t> slots,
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

nn_status Referee::makeRoom(uint32_t step) {
  allowances.resize(model.steps[step].output_count);
  return expected.layOut(model.steps[step].outputSlots(), tensors)
             ? NN_OK
             : fail(NN_OUT_OF_MEMORY, "no memory for the result check");
}

nn_status Referee::computeExpected(uint32_t step) {
  return cpu.runAside(compilation.region(step).run, step,
                      tensors.inputsOf(step), expected.data());
}

void Referee::findSuspects(const Step &step) {
  const Tolerances &tolerances = compilation.device(step.device).tolerances;
  suspects.clear();
  for (uint32_t output = 0; output < step.output_count; ++output) {
    uint32_t slot = step.outputs[output];
    if (std::memcmp(tensors.data(slot), expected[output].data,
                    tensors.bytes(slot)) == 0)
      continue;
    Elements onDevice = elementsOf(slot),
             onCpu = elementsOf(slot, expected[output].data);
    const Allowance &allowed = allowances[output] =
        tolerances.allowance(model.slots[slot].dtype, onCpu);
    for (size_t i = 0; i < onCpu.size(); ++i)
      if (!allowed.admits(onDevice[i], onCpu[i]))
        suspects.push_back({i, output, !std::isfinite(onCpu[i])});
  }
}

static bool quantizesInside(const Step &step) {
  return std::ranges::count(std::span(step.ops, step.op_count),
                            std::string_view("nn.quantize")) > 0;
}

bool Referee::compoundsLevels(const Step &step) const {
  return step.op_count > 1 &&
         compilation.device(step.device).tolerances.allowsRoundingOfLevels() &&
         (quantizesInside(step) ||
          std::ranges::any_of(step.inputSlots(), [&](uint32_t slot) {
            return model.slots[slot].scale != 0;
          }));
}

bool Referee::canDisturb(const Step &step, uint32_t slot) const {
  return Elements::isFloat(model.slots[slot].dtype) ||
         (model.slots[slot].scale != 0 && compoundsLevels(step));
}

/// A float moves by a share of its tolerance. Where quantised ops follow each
/// other, a value moves by one level. Other integers are exact, and stay.
void Referee::disturb(const Step &step, uint32_t input, uint32_t trial) {
  uint32_t slot = step.inputs[input];
  const Slot &declared = model.slots[slot];
  void *copy = trialInputs[input].data;
  copyBytes(copy, tensors.data(slot), tensors.bytes(slot));
  const Tolerances &tolerances = compilation.device(step.device).tolerances;
  if (!canDisturb(step, slot))
    return;
  bool isFloat = Elements::isFloat(declared.dtype);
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

/// False if the step does not take the disturbed inputs.
bool Referee::runTrial(uint32_t index, uint32_t trial) {
  const Step &step = model.steps[index];
  const Region &region = compilation.region(index);
  if (!trialInputs.layOut(step.inputSlots(), tensors) ||
      !trialOutputs.layOut(step.outputSlots(), tensors))
    throw std::bad_alloc();
  for (uint32_t input = 0; input < step.input_count; ++input)
    disturb(step, input, trial);
  auto succeeds = [&](nn_region_fn function) {
    return cpu.runAside(function, index, trialInputs.data(),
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
Number Referee::findWidestMove(const Step &step, uint32_t output) {
  uint32_t slot = step.outputs[output];
  const Slot &declared = model.slots[slot];
  if (!compoundsLevels(step) ||
      (declared.scale == 0 && !Elements::isFloat(declared.dtype)))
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

void Referee::clearSuspects(const Step &step) {
  size_t kept = 0;
  uint32_t output = UINT32_MAX;
  Number widest = 0;
  for (Suspect suspect : suspects) {
    if (output != suspect.output)
      widest = findWidestMove(step, output = suspect.output);
    uint32_t slot = step.outputs[suspect.output];
    auto valueIn = [&](const void *data) {
      return elementsOf(slot, data)[suspect.index];
    };
    Number onCpu = valueIn(expected[suspect.output].data);
    Number error = std::abs(valueIn(tensors.data(slot)) - onCpu);
    Number moved = std::abs(valueIn(trialOutputs[suspect.output].data) - onCpu);
    bool isExplained = error <= allowances[suspect.output].at(onCpu) +
                                    trialMargin * std::max(moved, widest);
    // An eighth of a quantised range is too much to pass on, whatever the
    // cause.
    const Slot &declared = model.slots[slot];
    bool isLarge =
        declared.scale != 0 &&
        error > std::ldexp(1, 8 * nn_dtype_bytes(declared.dtype) - 3);
    if (isExplained && std::isfinite(moved) && !isLarge)
      continue;
    suspect.isDoubtful |= isExplained || !std::isfinite(moved);
    suspect.isTooFar = isLarge;
    suspects[kept++] = suspect;
  }
  suspects.resize(kept);
}

bool Referee::mayBeTied(uint32_t index) const {
  const Step &step = model.steps[index];
  auto isRare = [&](Suspect suspect) {
    uint32_t slot = step.outputs[suspect.output];
    return !Elements::isFloat(model.slots[slot].dtype) &&
           suspects.size() <= 2 + elementsOf(slot).size() / 128;
  };
  return step.op_count > 1 && compilation.region(index).constant_count > 0 &&
         std::ranges::none_of(
             step.inputSlots(),
             [&](uint32_t slot) { return canDisturb(step, slot); }) &&
         std::ranges::all_of(suspects, isRare);
}

Referee::Verdict Referee::judge(uint32_t index, bool weighsRounding) {
  const Step &step = model.steps[index];
  findSuspects(step);
  size_t atFirst = suspects.size();
  for (uint32_t trial = 0;
       weighsRounding && trial < trialCount && !suspects.empty(); ++trial) {
    // Rounding would have explained some of so many by now.
    if (trial == 4 && atFirst >= 32 && suspects.size() > atFirst * 15 / 16)
      break;
    if (runTrial(index, trial))
      clearSuspects(step);
  }
  if (suspects.empty())
    return Verdict::Right;

  bool readsNan = false, readsOnlyFinite = true;
  for (uint32_t slot : step.inputSlots()) {
    readsNan |= elementsOf(slot).holdsNan();
    readsOnlyFinite &= elementsOf(slot).areAllFinite();
  }
  auto culprit = std::ranges::find_if(suspects, [&](Suspect suspect) {
    return !suspect.isDoubtful && !readsNan &&
           (readsOnlyFinite ||
            std::isfinite(
                elementsOf(step.outputs[suspect.output])[suspect.index]));
  });
  bool isWrong = culprit != suspects.end();
  Suspect named = isWrong ? *culprit : suspects.front();
  uint32_t slot = step.outputs[named.output];
  Tolerances::describeMismatch(
      model.slots[slot], named.index, elementsOf(slot)[named.index],
      elementsOf(slot, expected[named.output].data)[named.index],
      allowances[named.output]);
  if (isWrong)
    return mayBeTied(index) ? Verdict::TooFar : Verdict::Wrong;
  return !readsNan && std::ranges::any_of(suspects, &Suspect::isTooFar)
             ? Verdict::TooFar
             : Verdict::Doubtful;
}

} // namespace nn::runtime
