// Operands are taken from left to right, and each pair is one matrix product.

#include "Import/ONNX/OpTable.h"
#include "Import/ONNX/Ops/Utils/MatMul.h"
#include "nn/Builders/Expr.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace nn::onnx {

/// A letter for each axis. Those under an ellipsis are -1, -2 ... from its end.
using Labels = Shape;

static Labels keepIf(const Labels &labels, function_ref<bool(int64_t)> holds) {
  return llvm::filter_to_vector(labels, holds);
}

static Labels join(std::initializer_list<Labels> parts) {
  Labels all;
  for (const Labels &part : parts)
    all.append(part);
  return all;
}

namespace {
struct Factor {
  int64_t axisOf(int64_t label) const {
    return llvm::find(labels, label) - labels.begin();
  }
  bool has(int64_t label) const { return llvm::is_contained(labels, label); }
  Dims sizesOf(const Labels &some) const {
    return llvm::map_to_vector(
        some, [&](int64_t label) { return shape[axisOf(label)]; });
  }
  Expr arrange(const Labels &order) const {
    return value.transpose(llvm::map_to_vector(
        order, [&](int64_t label) { return axisOf(label); }));
  }

  Expr value;
  Labels labels;
  Dims shape;
};
} // namespace

static FailureOr<Labels> parseTerm(Node &node, StringRef term,
                                   int64_t ellipsisRank) {
  auto [head, tail] = term.split("...");
  if (!llvm::all_of(head, llvm::isAlpha) || !llvm::all_of(tail, llvm::isAlpha))
    return node.error() << "cannot read the term '" << term
                        << "' of its equation";
  Labels hidden =
      term.contains("...") ? axesBetween(-ellipsisRank, 0) : Labels();
  return join({Labels(head.begin(), head.end()), hidden,
               Labels(tail.begin(), tail.end())});
}

/// Leaves each label once.
static void takeDiagonals(Node &node, Factor &x) {
  for (int64_t axis = std::ssize(x.labels) - 1; axis > 0; --axis) {
    int64_t first = x.axisOf(x.labels[axis]), rank = std::ssize(x.labels);
    if (first == axis)
      continue;
    Dim size = x.shape[axis] = x.shape[first];
    x.value = x.value.with(
        node.withShape(x.value, "an input with a repeated label", x.shape));
    x.labels.erase(x.labels.begin() + axis);
    x.shape.erase(x.shape.begin() + axis);
    Dims merged = x.shape;
    merged[first] *= size;
    x.value = x.value.transpose(moveAxis(rank, axis, first))
                  .reshape(merged)
                  .slice(first, 0, size, size + 1);
  }
}

static void sumAllBut(Factor &x, const Labels &needed) {
  Labels kept = keepIf(x.labels, [&](int64_t label) {
    return llvm::is_contained(needed, label);
  });
  Shape axes = keepIf(axesBetween(0, x.labels.size()), [&](int64_t axis) {
    return !llvm::is_contained(kept, x.labels[axis]);
  });
  x = {x.value.sum(axes).reshape(x.sizesOf(kept)), kept, x.sizesOf(kept)};
}

/// Gives both the same size on an axis that is summed.
static void matchSizes(Node &node, Factor &x, Factor &y, int64_t label) {
  Dim &left = x.shape[x.axisOf(label)], &right = y.shape[y.axisOf(label)];
  if (left == 1 || right == 1) {
    left = right = left * right;
    x.value = x.value.broadcast(x.shape);
    y.value = y.value.broadcast(y.shape);
    return;
  }
  right = left;
  y.value = y.value.with(node.withShape(y.value, "an input", y.shape));
}

static Factor contract(Node &node, Factor x, Factor y, const Labels &needed) {
  sumAllBut(x, join({needed, y.labels}));
  sumAllBut(y, join({needed, x.labels}));
  Labels rows = keepIf(x.labels, [&](int64_t label) { return !y.has(label); });
  Labels columns =
      keepIf(y.labels, [&](int64_t label) { return !x.has(label); });
  Labels batch, summed;
  for (int64_t label : x.labels)
    if (y.has(label))
      (llvm::is_contained(needed, label) ? batch : summed).push_back(label);
  for (int64_t label : summed)
    matchSizes(node, x, y, label);
  auto asMatrices = [&](const Factor &factor, const Labels &first,
                        const Labels &second) {
    return factor.arrange(join({batch, first, second}))
        .reshape(
            factor.sizesOf(batch).join({factor.sizesOf(first).product(),
                                        factor.sizesOf(second).product()}));
  };
  Expr lhs = asMatrices(x, rows, summed), rhs = asMatrices(y, summed, columns);
  Expr product =
      summed.empty() ? lhs * rhs : lhs.with(multiplyMatrices(node, lhs, rhs));
  Dims shape = product ? dimsOf(product).dropBack(2) : x.sizesOf(batch);
  shape = shape.join(x.sizesOf(rows)).join(y.sizesOf(columns));
  return {product.reshape(shape), join({batch, rows, columns}), shape};
}

/// Without an arrow: the ellipsis, and then the letters that come once, sorted.
static Labels inferOutput(const Labels &all, int64_t ellipsisRank) {
  Labels once = keepIf(all, [&](int64_t label) {
    return label >= 0 && llvm::count(all, label) == 1;
  });
  llvm::sort(once);
  return join({axesBetween(-ellipsisRank, 0), once});
}

static LogicalResult buildEinsum(Node &node) {
  std::string equation = node.getString("equation").str();
  std::erase(equation, ' ');
  auto [left, right] = StringRef(equation).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != node.getInputs().size())
    return node.error() << "has " << node.getInputs().size()
                        << " inputs for the equation '" << equation << "'";

  SmallVector<Factor> factors;
  Labels all;
  int64_t ellipsisRank = 0;
  for (auto [term, input] : llvm::zip(terms, node.getInputs())) {
    int64_t hidden = rankOf(input) - llvm::count_if(term, llvm::isAlpha);
    FailureOr<Labels> labels = parseTerm(node, term, hidden);
    if (failed(labels) ||
        failed(node.checkRank(input, ("the input for '" + term + "'").str(),
                              labels->size())))
      return failure();
    ellipsisRank = std::max(ellipsisRank, hidden);
    all.append(*labels);
    takeDiagonals(node, factors.emplace_back(
                            Factor{{node, input}, *labels, dimsOf(input)}));
  }
  FailureOr<Labels> output =
      StringRef(equation).contains("->")
          ? parseTerm(node, right, ellipsisRank)
          : FailureOr<Labels>(inferOutput(all, ellipsisRank));
  if (failed(output))
    return failure();
  for (int64_t label : *output)
    if (llvm::count(*output, label) > 1 || !llvm::is_contained(all, label))
      return node.error() << "has the label '" << static_cast<char>(label)
                          << "' twice in its output, or in no input";

  Factor result = factors.front();
  for (size_t next = 1; next < factors.size(); ++next) {
    Labels needed = *output;
    for (const Factor &later : llvm::drop_begin(factors, next + 1))
      needed.append(later.labels);
    result = contract(node, result, factors[next], needed);
  }
  sumAllBut(result, *output);
  return node.yield(Value(result.arrange(*output)));
}

ArrayRef<OpEntry> getEinsumOps() {
  static const OpEntry ops[] = {{"Einsum", {1, Arity::kAny}, buildEinsum}};
  return ops;
}

} // namespace nn::onnx
