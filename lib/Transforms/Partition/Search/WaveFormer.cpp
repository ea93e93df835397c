#include "WaveFormer.h"

#include <algorithm>

using namespace nn;

constexpr int kNoCut = -1;

double WaveFormer::getTime(int begin, int end) const {
  double time = 0;
  for (int op : order.subspan(begin, end - begin))
    time += times[op];
  return time;
}

/// The wave's ops from the cut on run beside those of `next` that need none of
/// them. Only a wave of one step is cut inside.
int WaveFormer::findCut(const Step &next) {
  if (steps.empty() || times[order[next.begin]] < 0 ||
      times[order[steps.back().begin]] < 0)
    return kNoCut;
  double rest = 0;
  for (const Step &member : std::span(steps).subspan(wave)) {
    if (member.device == next.device)
      return kNoCut;
    rest = std::max(rest, launches[member.device] +
                              getTime(member.begin, member.end));
  }
  double bestGain = 2 * kHandOffMicroseconds;
  if (rest <= bestGain)
    return kNoCut;

  spare.assign(order.begin() + next.begin, order.begin() + next.end);
  std::ranges::sort(spare, {},
                    [&](int op) { return std::pair(needed[op], op); });
  int first = steps[wave].begin, best = kNoCut;
  int end = wave + 1 == steps.size() ? steps[wave].end : first + 1;
  double beside = launches[next.device];
  auto waiting = spare.begin();
  for (int cut = first; cut < end; rest -= times[order[cut++]]) {
    for (; waiting != spare.end() && needed[*waiting] < cut; ++waiting)
      beside += times[*waiting];
    double gain = std::min(rest, beside) -
                  (cut > first ? launches[steps[wave].device] : 0) -
                  (waiting != spare.end() ? launches[next.device] : 0);
    if (waiting != spare.begin() && gain > bestGain) {
      bestGain = gain;
      best = cut;
    }
  }
  return best;
}

void WaveFormer::add(Step next) {
  auto beginWave = [&](Step step) {
    wave = steps.size();
    steps.push_back(step);
  };
  int cut = findCut(next);
  if (cut == kNoCut)
    return beginWave(next);
  if (Step whole = steps[wave]; cut > whole.begin) {
    steps[wave].end = cut;
    beginWave({cut, whole.end, whole.device});
  }
  auto isFree = [&](int op) { return needed[op] < cut; };
  spare.assign(order.begin() + next.begin, order.begin() + next.end);
  auto later =
      std::ranges::copy_if(spare, order.begin() + next.begin, isFree).out;
  std::ranges::remove_copy_if(spare, later, isFree);
  int middle = static_cast<int>(later - order.begin());
  steps.push_back({next.begin, middle, next.device, /*overlaps=*/true});
  if (middle < next.end)
    beginWave({middle, next.end, next.device});
}

void WaveFormer::form(StepFormer &former, std::span<const int> deviceOfOp,
                      std::span<const double> timeOfOp) {
  order = former.order;
  times = timeOfOp;
  steps.clear();
  needed.assign(order.size(), -1);
  for (int begin = 0, end = 0; begin < std::ssize(order); begin = end) {
    int step = former.stepOf[order[begin]];
    for (; end < std::ssize(order) && former.stepOf[order[end]] == step; ++end)
      for (int successor : former.successors[order[end]])
        needed[successor] = std::max(needed[successor], needed[order[end]]);
    add({begin, end, deviceOfOp[order[begin]]});
    for (int place = begin; place < end; ++place)
      for (int successor : former.successors[order[place]])
        needed[successor] = place;
  }

  // The thread that launches a wave runs its first step, so that is the CPU's.
  for (size_t index = steps.size() - 1; index > 0; --index)
    if (steps[index].overlaps &&
        steps[index].device == std::ssize(launches) - 1) {
      std::swap(steps[index], steps[index - 1]);
      std::swap(steps[index].overlaps, steps[index - 1].overlaps);
    }
  overlaps.clear();
  for (const Step &step : steps) {
    for (int op : order.subspan(step.begin, step.end - step.begin))
      former.stepOf[op] = static_cast<int>(overlaps.size());
    overlaps.push_back(step.overlaps);
  }
}
