#ifndef NN_TEST_CONFORMANCE_CASES_CASEBUILDER_H
#define NN_TEST_CONFORMANCE_CASES_CASEBUILDER_H

#include "../SweepList.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "nn/Devices/DeviceFile.h"
#include "nn/Dialect/Utils/GraphBuilder.h"

#include <random>

namespace nn::conformance {

/// Which of its values a parameter has, and of how many.
struct Choice {
  size_t index = 0, count = 1;
  auto operator<=>(const Choice &) const = default;
};
/// By the parameter's name.
using Choices = std::map<std::string, Choice>;

struct Interval {
  double low, high;
};

/// What all of some cases share.
struct Claim {
  const OpRule &rule;
  llvm::StringRef op;
  /// That of the op's first input, or what stores it.
  mlir::Type element;
};

/// Builds a function of one op, as a recipe says. Wherever the recipe offers
/// several values, it takes one, and records which.
///
/// Recipes work on real values. For a quantised case the op stands between
/// nn.dequantize and nn.quantize, as an importer writes it.
class CaseBuilder {
public:
  /// A parameter that is not `given` gets its first value, or one by `random`.
  CaseBuilder(const Claim &claim, const Choices &given, std::mt19937 *random);

  template <typename T>
  T pick(llvm::StringRef parameter, const std::vector<T> &values) {
    return values[choose(parameter, values.size())];
  }
  /// False comes first.
  bool whether(llvm::StringRef parameter) { return choose(parameter, 2); }

  /// One of `values`, or of the sizes that the rule names.
  int64_t size(llvm::StringRef parameter, Shape values);
  /// The same, but a symbol in a case with dynamic sizes.
  Dim axis(llvm::StringRef parameter, const Shape &values);
  /// These keep to the rule's bounds, and try their ends.
  Shape filterSize(std::vector<Shape> values);
  int64_t groups(Shape values);

  // These set an attribute: to one of the rule's values if it lists any.
  Shape integers(llvm::StringRef name, const std::vector<Shape> &values);
  int64_t integer(llvm::StringRef name, const Shape &values);
  double real(llvm::StringRef name, const std::vector<double> &values);
  bool flag(llvm::StringRef name);
  /// `kind` is the attribute's mnemonic, such as "pad_mode".
  std::string word(llvm::StringRef name, llvm::StringRef kind,
                   const std::vector<std::string> &values);
  /// The rule's value if it lists any, or else `computed`.
  void sizes(llvm::StringRef name, const Dims &computed);

  mlir::Value input(const Dims &shape, Interval range);
  mlir::Value input(const Dims &shape) { return input(shape, getUsualRange()); }
  /// Of a type that is not the case's.
  mlir::Value inputOf(mlir::Type type, const Dims &shape, Interval range);
  /// An input or a constant.
  mlir::Value operand(llvm::StringRef name, const Dims &shape, Interval range);
  /// The filter of a product with `depth` terms, and perhaps a bias.
  void addWeights(llvm::SmallVectorImpl<mlir::Value> &operands,
                  const Dims &shape, int64_t channelAxis, int64_t depth);

  /// Adds the op. A quantised result spans `range`. Without one it has the
  /// first input's type.
  void apply(mlir::ValueRange operands, std::optional<Interval> range = {});
  /// For a result whose type is not the case's.
  void applyAs(mlir::Type result, mlir::ValueRange operands);
  /// For a case whose op one of the other methods has added.
  void finishWith(mlir::Value result);

  mlir::Type getQuantizedType(mlir::Type storage, Interval range);
  Interval getUsualRange() const;
  bool isPlainInteger() const {
    return element.isInteger() && !isQuantizedCase;
  }

  GraphBuilder b;
  const Claim &claim;
  Choices choices;
  std::vector<CaseInput> inputs;
  /// It has no terminator unless the op is valid and within the rule's bounds.
  mlir::OwningOpRef<mlir::func::FuncOp> function;

private:
  size_t choose(llvm::StringRef parameter, size_t count);
  const llvm::json::Value *pickAllowed(llvm::StringRef name);
  mlir::Value addArgument(mlir::Type type, const Dims &shape, Interval range);
  mlir::Value constant(mlir::Type type, const Dims &shape, Interval range);
  mlir::Value create(mlir::Type result, mlir::ValueRange operands);
  mlir::Type getCaseType(Interval range);

  const Choices &given;
  std::mt19937 *random;
  mlir::Type element;
  bool isQuantizedCase = false;
  mlir::NamedAttrList attributes;
  /// Each symbol's value in each run.
  llvm::DenseMap<const Atom *, std::array<int64_t, kRunsOfACase>> symbolValues;
};

using Recipe = void (*)(CaseBuilder &);

/// Null if there is none for this op.
Recipe findRecipe(llvm::StringRef op);

} // namespace nn::conformance

#endif // NN_TEST_CONFORMANCE_CASES_CASEBUILDER_H
