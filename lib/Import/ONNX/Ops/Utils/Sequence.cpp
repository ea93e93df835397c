#include "Sequence.h"

#include "Indices.h"
#include "RunTimeAxes.h"

#include "nn/Builders/Expr.h"

using namespace mlir;

namespace nn::onnx {

void Layout::include(const Layout &other) {
  isMixed |= other.isMixed;
  if (isMixed || !other.element)
    return;
  if (!element) {
    *this = other;
    return;
  }
  isMixed = element != other.element || shape.size() != other.shape.size();
  for (auto [size, alternative] : llvm::zip(shape, other.shape))
    if (size != alternative)
      size = ShapedType::kDynamic;
}

Part packParts(GraphBuilder &b, ArrayRef<Part> parts, const Layout &layout) {
  int64_t width = 1 + std::ssize(layout.shape);
  if (parts.empty())
    return {b.integers(layout.element, 0, {}),
            b.integers(b.getI32Type(), {0, width}, {}), layout.shape};
  SmallVector<Value> pieces, tables;
  Dims rows;
  auto endRows = [&] {
    if (!rows.empty())
      tables.push_back(
          b.sizes(b.getI32Type(), {std::ssize(rows) / width, width}, rows));
    rows.clear();
  };
  Dim offset = 0;
  for (const Part &part : parts) {
    pieces.push_back(flatten(b, part.elements));
    if (part.table) {
      endRows();
      Expr table(b, part.table);
      Dims shift = Dims{offset}.join(Dims(width - 1, 0));
      tables.push_back(
          offset == 0 ? table : table + b.sizes(b.getI32Type(), width, shift));
    } else {
      rows.append(Dims{offset}.join(dimsOf(part.elements)));
    }
    offset += dimsOf(part.elements).product();
  }
  endRows();
  return {b.concat(pieces, 0), b.concat(tables, 0), layout.shape};
}

static Operation *markBlock(GraphBuilder &b) {
  return b.scalar(0).getDefiningOp();
}

Sequence::Pointer Sequence::make(GraphBuilder &b, ArrayRef<Part> parts) {
  if (b.hasFailed())
    return nullptr;
  auto sequence = std::make_shared<Sequence>();
  sequence->store = std::make_shared<std::vector<Part>>();
  sequence->anchor = markBlock(b);
  for (const Part &part : parts)
    sequence->add(part);
  return sequence;
}

void Sequence::add(const Part &part) {
  if (count < store->size())
    store = std::make_shared<std::vector<Part>>(store->begin(),
                                                store->begin() + count);
  store->push_back(part);
  ++count;
  length += part.getLength();
  layout.include(part.getLayout());
  hasPackedPart |= !!part.table;
}

Sequence::Pointer Sequence::append(GraphBuilder &b, Value tensor) const {
  if (packed && !isList())
    return make(b, {*packed, tensor});
  auto longer = std::make_shared<Sequence>(*this);
  longer->anchor = markBlock(b);
  longer->packed.reset();
  longer->add(tensor);
  return longer;
}

FailureOr<Part> Sequence::pack(GraphBuilder &b) const {
  if (b.hasFailed())
    return failure();
  if (!layout.element)
    return b.fail() << "the sequence is empty";
  if (layout.isMixed)
    return b.fail() << "a sequence whose length or positions are known only at "
                       "run time must hold tensors of one rank and type";
  if (!packed) {
    GraphBuilder origin = b;
    origin.setInsertionPointToEnd(anchor->getBlock());
    Part whole = packParts(origin, getParts(), layout);
    if (origin.hasFailed())
      return b.fail() << "the sequence is too large";
    packed = whole;
  }
  return *packed;
}

Dim Sequence::resolve(GraphBuilder &b, Dim position, Dim last) const {
  b.checkRange(position, -length, last, "the position in the sequence");
  Dim place = countFromEnd(position, length);
  return place.dependsOnValues() ? nameSize(b, place) : place;
}

Value Sequence::get(GraphBuilder &b, Dim position) const {
  Dim place = resolve(b, position, length - 1);
  if (b.hasFailed())
    return {};
  if (isList() && place.isStatic())
    return getParts()[place.getStatic()].elements;
  if (place == length - 1 && !getParts().back().table)
    return getParts().back().elements;
  FailureOr<Part> whole = pack(b);
  if (failed(whole))
    return {};
  Expr row = Expr(b, whole->table).at(0, place);
  Dims shape = layout.shape;
  for (auto [axis, size] : llvm::enumerate(shape))
    if (!size.isKnown())
      size = bindSize(b, row.at(0, 1 + axis));
  return Expr(b, whole->elements)
      .slice(0, bindSize(b, row.at(0, 0)), shape.product())
      .reshape(shape);
}

Sequence::Pointer Sequence::insert(GraphBuilder &b, Dim position,
                                   Value tensor) const {
  Dim place = position == length ? length : resolve(b, position, length);
  if (b.hasFailed())
    return nullptr;
  if (place == length)
    return append(b, tensor);
  if (isList() && place.isStatic()) {
    std::vector<Part> parts = getParts();
    parts.insert(parts.begin() + place.getStatic(), tensor);
    return make(b, parts);
  }
  // The elements go to the end, and only their row of the table moves.
  FailureOr<Part> whole = append(b, tensor)->pack(b);
  if (failed(whole))
    return nullptr;
  Expr table(b, whole->table);
  whole->table = b.concat({table.slice(0, 0, place), table.slice(0, length, 1),
                           table.slice(0, place, length - place)},
                          0);
  return make(b, *whole);
}

Sequence::Pointer Sequence::erase(GraphBuilder &b, Dim position) const {
  Dim place = resolve(b, position, length - 1);
  if (b.hasFailed())
    return nullptr;
  if (place == length - 1 && !getParts().back().table)
    return make(b, getParts().drop_back());
  if (isList() && place.isStatic()) {
    std::vector<Part> parts = getParts();
    parts.erase(parts.begin() + place.getStatic());
    return make(b, parts);
  }
  FailureOr<Part> whole = pack(b);
  if (failed(whole))
    return nullptr;
  Expr table(b, whole->table);
  whole->table = b.concat(
      {table.slice(0, 0, place), table.slice(0, place + 1, length - place - 1)},
      0);
  return make(b, *whole);
}

} // namespace nn::onnx
