#include "WindowEmitter.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace nn;
using namespace nn::cpu;

std::pair<Index, Index> WindowEmitter::getTapRows(const Index &row) {
  if (!rows.isPadded())
    return {0, rows.taps};
  auto tapsBefore = [&](Dim inputRow) {
    Index distance = Index(inputRow + rows.padBefore) - row * rows.stride;
    return b.divide(b.clamp(distance, 0, rows.getExtent()) +
                        (rows.dilation - 1),
                    rows.dilation);
  };
  return {tapsBefore(0), tapsBefore(rows.inputSize)};
}

Index WindowEmitter::getInputOffset(const Tile &tile, const Index &tapRow,
                                    const Index &tapColumn) {
  return linearize(
      {tile.image,
       tile.row * rows.stride + tapRow * rows.dilation - rows.padBefore,
       tile.column * columns.stride + tapColumn * columns.dilation -
           columns.padBefore,
       0},
      {images, rows.inputSize, columns.inputSize, inputChannels});
}

Value WindowEmitter::loadChannels(Type type, Value base, const Index &offset,
                                  int64_t count) {
  count = std::min(count, lanes);
  return b.resize(b.load(VectorType::get(count, type), base, offset), lanes);
}

Value WindowEmitter::widen(Value vector, unsigned bits) {
  auto type = cast<VectorType>(vector.getType());
  if (type.getElementTypeBitWidth() >= bits)
    return vector;
  return b.op<arith::ExtSIOp>(type.clone(b.getIntegerType(bits)), vector);
}

Value WindowEmitter::pairWithZero(Value halves) {
  if (element.isFloat())
    return halves;
  return b.op<arith::ExtUIOp>(VectorType::get(lanes, element), halves);
}

Sums WindowEmitter::startSums(const Tile &tile) {
  Sums sums;
  for (int64_t first = 0; first < tile.channels; first += lanes)
    sums.append(tile.pixels,
                bias ? loadChannels(element, bias, tile.channel + first,
                                    tile.channels - first)
                     : b.zero(VectorType::get(lanes, element)));
  return sums;
}

void WindowEmitter::multiplyAdd(Value &sum, Value x, Value weight,
                                bool isCrowded) {
  auto toPairs = [&](Value vector) {
    auto type = cast<VectorType>(vector.getType());
    int64_t count = type.getNumElements() * type.getElementTypeBitWidth() / 16;
    return b.createOrFold<vector::BitCastOp>(
        VectorType::get(count, b.getI16Type()), vector);
  };
  if (!element.isFloat()) {
    x = toPairs(x);
    weight = toPairs(weight);
  }
  auto call = [&](ValueRange operands) {
    return LLVM::CallIntrinsicOp::create(
               b, sum.getType(), b.getStringAttr(b.isa.dotProduct), operands)
        .getResult(0);
  };
  // The operands that the instruction could write its result over.
  SmallVector<Value> rivals;
  if (element.isFloat() && b.isa.hasFma) {
    rivals = {x, weight};
    sum = b.op<vector::FMAOp>(x, weight, sum);
  } else if (element.isFloat()) {
    rivals = {b.op<arith::MulFOp>(x, weight)};
    sum = b.op<arith::AddFOp>(sum, rivals[0]);
  } else if (b.isa.dotProduct.empty()) {
    sum = addPairsApart(sum, x, weight);
  } else if (b.isa.accumulatesDotProduct) {
    sum = call({sum, x, weight});
  } else {
    Value product = call({x, weight});
    sum = b.op<arith::AddIOp>(sum, product);
    // Only SSE's additions overwrite an operand.
    if (!b.isa.hasFma)
      rivals = {product};
  }
  // Arm's cores may run in order, and so need LLVM to move loads up.
  if (isCrowded && b.isa.architecture == llvm::Triple::x86_64)
    sum = pin(sum, rivals);
}

Value WindowEmitter::addPairsApart(Value sum, Value x, Value weight) {
  for (int64_t half : {0, 1}) {
    auto pick = [&](Value pairs) {
      int64_t count = cast<VectorType>(pairs.getType()).getNumElements();
      auto picks = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        return (2 * lane + half) % count;
      });
      return widen(b.op<vector::ShuffleOp>(pairs, pairs, picks), 32);
    };
    Value left = pick(x);
    sum = b.op<arith::AddIOp>(sum, b.op<arith::MulIOp>(left, pick(weight)));
  }
  return sum;
}

// LLVM loads the next step early, and writes a sum over an operand that ends
// there. Either spills a crowded tile. Empty assembly keeps the order, and
// lets the rivals live on.
Value WindowEmitter::pin(Value sum, ValueRange rivals) {
  SmallVector<Value> operands{sum};
  std::string constraints = "=v,0";
  for (Value rival : rivals) {
    operands.push_back(rival);
    constraints += ",v";
  }
  return LLVM::InlineAsmOp::create(b, sum.getType(), operands, "", constraints,
                                   /*has_side_effects=*/true,
                                   /*is_align_stack=*/false,
                                   LLVM::TailCallKind::None, nullptr, nullptr)
      .getRes();
}

void WindowEmitter::finish(const Tile &tile, const Sums &sums) {
  Dims pixelShape{images, rows.getOutputSize(), columns.getOutputSize()};
  auto finishPixel = [&](int64_t pixel) {
    Position position{tile.image, tile.row, tile.column + pixel};
    if (resultShape.dropBack() != pixelShape)
      position = b.delinearize(linearize(position, pixelShape),
                               resultShape.dropBack());
    position.emplace_back();
    for (int64_t first = 0; first < tile.channels; first += lanes) {
      position.back() = tile.channel + first + Index::lane();
      kernel.finish(position, std::min(lanes, tile.channels - first),
                    sums[first / lanes * tile.pixels + pixel]);
    }
  };
  for (int64_t pixel = 0; pixel < tile.pixels; ++pixel) {
    if (tile.present && pixel > 0)
      b.when(b.isLess(pixel, *tile.present), [&] { finishPixel(pixel); });
    else
      finishPixel(pixel);
  }
}

Value WindowEmitter::guardColumn(const Index &column, Value address,
                                 int64_t count) {
  Value zeros =
      b.getData(std::string(count * getElementBytes(inputElement), 0));
  return b.op<arith::SelectOp>(b.isLess(column, columns.inputSize), address,
                               zeros);
}

void WindowEmitter::forEachDynamicTile(Tile tile, const Index &end,
                                       int64_t maxPixels, TileBody body) {
  Index origin = tile.column;
  b.loop(0, b.divide(end - origin + (maxPixels - 1), maxPixels),
         [&](const Index &i) {
           tile.column = origin + i * maxPixels;
           Index left = end - tile.column;
           auto emit = [&](int64_t pixels, std::optional<Index> present) {
             tile.pixels = pixels;
             tile.present = std::move(present);
             body(tile, TapGroup{0, columns.taps, 0, pixels});
           };
           Index first = tile.column * columns.stride - columns.padBefore;
           Index last = first + (maxPixels - 1) * columns.stride +
                        columns.getExtent() - 1;
           Value startsInside = b.isLess(first, columns.inputSize);
           Value isInside = b.op<arith::AndIOp>(
               startsInside, b.isLess(last, columns.inputSize));
           b.when(
               isInside, [&] { emit(maxPixels, std::nullopt); },
               [&] {
                 int64_t half = llvm::divideCeil(maxPixels, 2);
                 b.when(
                     b.isLess(half, left), [&] { emit(maxPixels, left); },
                     [&] { emit(half, left); });
               });
         });
}

Index WindowEmitter::getRowEnd(const Tile &first) {
  return rowPixels ? b.min(first.column + rowPixels, columns.getOutputSize())
                   : columns.getOutputSize();
}

void WindowEmitter::forEachTile(Tile tile, const WindowAxis &span,
                                int64_t maxPixels, TileBody body) {
  if (!span.inputSize.isStatic() || (rowPixels && !isPointwise()))
    return forEachDynamicTile(tile, getRowEnd(tile), maxPixels, body);
  Index origin = tile.column;
  for (const TileRun &run : planRow(span, maxPixels)) {
    b.loop(0, run.tiles, [&](const Index &i) {
      tile.column = origin + run.start + i * run.pixels;
      tile.pixels = run.pixels;
      body(tile, run.taps);
    });
  }
}

std::string WindowEmitter::describe(StringRef kind) {
  return llvm::formatv(
      "{0} {1}x{2}{3}", kind, rows.taps, columns.taps,
      columns.stride == 1 ? "" : "/" + std::to_string(columns.stride));
}

double WindowEmitter::estimateCycles(Dim productsPerResult) {
  return 0.5 * estimateSize(productsPerResult) *
             estimateSize(resultShape.product()) / lanes +
         kernel.estimateEpilogueCycles();
}
