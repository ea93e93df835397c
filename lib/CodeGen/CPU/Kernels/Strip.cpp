#include "Strip.h"

#include "Factors.h"
#include "Tiling.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

/// The inputs that `TileProduct::reorder` swaps among themselves.
constexpr int64_t kReordered = 4;

int64_t nn::cpu::spreadOverSets(int64_t bytes) {
  return (llvm::divideCeil(bytes, kCacheLineBytes) | 1) * kCacheLineBytes;
}

// The last piece overlaps the one before, so all have a register's width.
void nn::cpu::copyInputs(Emitter &b, const Address &source, Operand from,
                         const Address &target, Operand to, int64_t count,
                         function_ref<Value(Value)> change) {
  int64_t piece = std::min<int64_t>(llvm::bit_floor<uint64_t>(count),
                                    b.isa.lanes * sizeof(float) /
                                        getElementBytes(getMemoryType(b, to)));
  auto copyPiece = [&](const Index &start) {
    Value inputs =
        convert(b,
                b.load(VectorType::get(piece, getMemoryType(b, from)),
                       source.base, source.offset + start),
                from, to);
    b.store(change ? change(inputs) : inputs, target.base,
            target.offset + start);
  };
  b.unrolledLoop(count / piece, 4, {},
                 [&](const Index &i, Emitter::Values none) {
                   copyPiece(i * piece);
                   return none;
                 });
  if (count % piece != 0)
    copyPiece(count - piece);
}

Strip::Strip(Kernel &kernel, ConvOp op, TileProduct &product, int64_t capacity,
             int64_t copiedSteps)
    : kernel(kernel), b(kernel.b), op(op), product(product),
      stored(getFactors(op).input), staged(product.multiplier.input),
      storedType(getMemoryType(b, stored)),
      stagedType(getMemoryType(b, staged)), down(WindowAxis::of(op, 0)),
      across(WindowAxis::of(op, 1)), image(dimsOf(op.getInput())),
      groups(shapeOf(op.getWeights())[1]),
      channels(image[3].getStatic() / groups),
      reorders(product.reordersInputs()),
      input(kernel.pointers.at(op.getInput())) {
  depth = channels;
  pitch = image[3].getStatic();
  if (!down.isPointwise() || !across.isPointwise() || staged != stored ||
      copiedSteps) {
    depth = std::max(copiedSteps, shapeOf(op.getWeights())[5]) *
            shapeOf(op.getWeights())[7];
    int64_t size = getElementBytes(stagedType), bytes = depth * size;
    if (bytes > kCacheLineBytes)
      bytes = spreadOverSets(bytes);
    pitch = bytes / size;
    rows = kernel.allocate(capacity * bytes);
  }
  if (op.getWeightOffset())
    corrections = kernel.allocate(capacity * sizeof(int32_t));
  if (product.makesSquares()) {
    pairedDepth = llvm::alignTo(depth, product.multiplier.depth);
    // A last tile reads past the last row, and drops those sums.
    pairs = kernel.allocate((capacity + kMaxTilePixels) * pairedDepth *
                            getElementBytes(stagedType));
  }
  if (rows || corrections || pairs)
    tag = kernel.makeTags();
}

Address Strip::locate(const Index &pixel) {
  return pairs ? Address{pairs, (pixel - first) * pairedDepth}
               : locateRow(pixel);
}

Address Strip::locateRow(const Index &pixel) {
  return rows ? Address{rows, (pixel - first) * pitch}
              : Address{input, pixel * pitch + groupOffset};
}

Value Strip::getCorrection(const Index &pixel) {
  return corrections ? b.load(b.getI32Type(), corrections, pixel - first)
                     : Value();
}

void Strip::moveTo(const Index &start, const Index &end, const Index &group) {
  first = start;
  groupOffset = group * channels;
  if (!tag)
    return;
  kernel.refill(tag, first * groups + group, [&] {
    if (rows)
      gather(end);
    // These are loops of their own, since a load waits long for several stores.
    if (reorders && channels % kReordered != 0)
      b.loop(first, end, [&](const Index &pixel) {
        b.forEachPiece(
            depth, 2 * b.isa.lanes, [&](const Index &k, int64_t count) {
              Index offset = locateRow(pixel).offset + k;
              b.store(product.reorder(b.load(VectorType::get(count, stagedType),
                                             rows, offset)),
                      rows, offset);
            });
      });
    if (corrections)
      b.loop(first, end, [&](const Index &pixel) { sumRow(pixel); });
    if (pairs)
      pairRows(end);
  });
}

void Strip::gather(const Index &end) {
  if (down.isPointwise() && across.isPointwise()) {
    image = {1, 1, image.dropBack().product(), image[3]};
    return b.loop(first, end, [&](const Index &pixel) {
      copyRuns({0, 0, pixel}, pixel, 0, 1);
    });
  }
  Dim width = across.getOutputSize();
  b.loop(b.divide(first, width), b.divide(end + width - 1, width),
         [&](const Index &row) {
           Position place =
               b.delinearize(row, {image[0], down.getOutputSize()});
           Index start = row * width;
           gatherRow(place[0], place[1], start, b.max(first - start, 0),
                     b.min(end - start, width));
         });
}

void Strip::gatherRow(const Index &number, const Index &y, const Index &start,
                      const Index &begin, const Index &end) {
  auto copyEachTap = [&](const Index &x) {
    copyTaps({number, y, x}, start + x);
  };
  if (groups > 1 || across.dilation > 1)
    return b.loop(begin, end, copyEachTap);
  auto copyRunsBetween = [&](const Index &from, const Index &to,
                             int64_t firstTap, int64_t endTap) {
    b.loop(b.max(begin, from), b.min(end, to), [&](const Index &x) {
      copyRuns({number, y, x}, start + x, firstTap, endTap);
    });
  };
  // Short taps are slow to copy one by one, so a few edges get code of their
  // own.
  constexpr size_t maxRuns = 5;
  if (across.inputSize.isStatic() &&
      channels * getElementBytes(stagedType) < kCacheLineBytes / 2) {
    if (SmallVector<TileRun> runs = planRow(across, 1);
        runs.size() <= maxRuns) {
      for (const TileRun &run : runs) {
        TapGroup inside = run.taps.empty() ? TapGroup{} : run.taps.front();
        copyRunsBetween(run.start, run.start + run.tiles, inside.firstTap,
                        inside.endTap);
      }
      return;
    }
  }
  Dim left = ceilDiv(across.padBefore, across.stride);
  Dim right = maxOf(floorDiv(across.inputSize + across.padBefore - across.taps,
                             across.stride) +
                        1,
                    left);
  copyRunsBetween(left, right, 0, across.taps);
  if (!across.isPadded())
    return;
  Index before = b.max(b.min(end, left) - begin, 0),
        after = b.max(begin, right);
  b.loop(0, before + b.max(end - after, 0), [&](const Index &i) {
    copyEachTap(b.op<arith::SelectOp>(b.isLess(i, before),
                                      b.materialize(begin + i),
                                      b.materialize(after + i - before)));
  });
}

Address Strip::startRow(const Index &pixel) {
  if (int64_t zeros = depth - down.taps * across.taps * channels) {
    zeros = llvm::PowerOf2Ceil(std::max(zeros, shapeOf(op.getWeights())[7]));
    b.store(b.zero(VectorType::get(zeros, stagedType)), rows,
            locateRow(pixel).offset + depth - zeros);
  }
  return locateRow(pixel);
}

Value Strip::getPadding(int64_t taps) {
  return b.getData(std::string(taps * channels * getElementBytes(storedType),
                               static_cast<char>(op.getFill())));
}

Address Strip::locateTaps(const Position &place, const Index &row,
                          const Index &column, int64_t taps,
                          bool checksColumn) {
  Index y = place[1] * down.stride - down.padBefore + row * down.dilation;
  Index x =
      place[2] * across.stride - across.padBefore + column * across.dilation;
  Value source = b.address(input, storedType,
                           linearize({place[0], y, x, groupOffset}, image));
  if (down.isPadded())
    source =
        b.op<arith::SelectOp>(b.isLess(y, image[1]), source, getPadding(taps));
  if (checksColumn)
    source =
        b.op<arith::SelectOp>(b.isLess(x, image[2]), source, getPadding(taps));
  return {source, 0};
}

void Strip::copyTaps(const Position &place, const Index &pixel) {
  Address target = startRow(pixel);
  b.loop(0, down.taps, [&](const Index &row) {
    b.loop(0, across.taps, [&](const Index &column) {
      copy(locateTaps(place, row, column, 1, across.isPadded()),
           target + (row * across.taps + column) * channels, channels);
    });
  });
}

/// In each row of the window, the taps inside the image are one run in memory.
void Strip::copyRuns(const Position &place, const Index &pixel,
                     int64_t firstTap, int64_t endTap) {
  constexpr int64_t maxUnrolledRows = 5;
  Address target = startRow(pixel);
  bool isShort =
      across.taps * channels * getElementBytes(stagedType) <= kCacheLineBytes;
  int64_t unrolled = isShort && endTap - firstTap == across.taps
                         ? std::min(down.taps, maxUnrolledRows)
                         : 1;
  b.unrolledLoop(
      down.taps, unrolled, {}, [&](const Index &row, Emitter::Values none) {
        auto copyTo = [&](int64_t from, int64_t to, bool isInside) {
          if (from < to)
            copy(isInside ? locateTaps(place, row, from, to - from, false)
                          : Address{getPadding(to - from), 0},
                 target + (row * across.taps + from) * channels,
                 (to - from) * channels);
        };
        copyTo(0, firstTap, false);
        copyTo(firstTap, endTap, true);
        copyTo(endTap, across.taps, false);
        return none;
      });
}

void Strip::copy(const Address &source, const Address &target, int64_t count) {
  copyInputs(b, source, stored, target, staged, count, [&](Value inputs) {
    return reorders && channels % kReordered == 0 ? product.reorder(inputs)
                                                  : inputs;
  });
}

void Strip::sumRow(const Index &pixel) {
  constexpr int64_t piece = 128;
  Address row = locateRow(pixel);
  auto add = [&](Value sum, const Index &k, int64_t count) {
    Value inputs =
        b.load(VectorType::get(count, stagedType), row.base, row.offset + k);
    inputs = b.extend(b.resize(inputs, llvm::PowerOf2Ceil(count)),
                      b.getI32Type(), staged == Operand::U8);
    return b.op<vector::ReductionOp>(vector::CombiningKind::ADD, inputs, sum);
  };
  Value sum = b.loop(0, depth / piece, b.zero(b.getI32Type()),
                     [&](const Index &i, const Emitter::Values &sums) {
                       return Emitter::Values{add(sums[0], i * piece, piece)};
                     })
                  .front();
  if (int64_t rest = depth % piece)
    sum = add(sum, depth - rest, rest);
  b.store(b.op<arith::MulIOp>(
              sum, b.op<arith::ConstantIntOp>(op.getWeightOffset(), 32)),
          corrections, pixel - first);
}

void Strip::pairRows(const Index &end) {
  int64_t unit = product.multiplier.depth;
  b.loop(0, b.divide(end - first + 1, 2), [&](const Index &pair) {
    Index pixel = first + pair * 2;
    std::array sources{locateRow(pixel), locateRow(b.min(pixel + 1, end - 1))};
    b.forEachPiece(depth, 4 * unit, [&](const Index &k, int64_t count) {
      int64_t units = llvm::divideCeil(count, unit);
      auto halves = llvm::map_to_vector(sources, [&](const Address &row) {
        Value inputs = b.load(VectorType::get(count, stagedType), row.base,
                              row.offset + k);
        return b.reinterpret(b.resize(inputs, units * unit), b.getI64Type());
      });
      Value both = b.shuffle(halves[0], halves[1], 2 * units,
                             [&](int64_t i) { return i % 2 * units + i / 2; });
      b.store(b.reinterpret(both, stagedType), pairs,
              locate(pixel).offset + k * 2);
    });
  });
}
