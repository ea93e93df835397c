// Scalar ops, with MLIR's meaning where Vulkan's differs or is left open.

#include "Shader.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace nn;

namespace {
class ScalarLowering {
public:
  ScalarLowering(Shader &b, Operation *op, ValueRange operands)
      : b(b), op(op), name(op->getName().getStringRef()), operands(operands),
        x(operands.front()), y(operands.back()),
        from(getElementTypeOrSelf(op->getOperands().back())),
        to(getElementTypeOrSelf(op->getResult(0))),
        type(b.getRegisterType(to)) {}

  Value lower() {
    if (isa<arith::SelectOp>(op))
      return b.make("Select", operands);
    if (isa<arith::BitcastOp>(op))
      return x.getType() == type ? x : b.make("Bitcast", type, x);
    if (from.isFloat())
      return to == from ? lowerFloats() : lowerFromFloats();
    return to == from && !isa<arith::CmpIOp>(op) ? lowerIntegers()
                                                 : lowerFromIntegers();
  }

private:
  Value like(Value other, int64_t number) {
    return b.constant(b.getIntegerAttr(other.getType(), number));
  }
  Value real(double number) {
    return b.constant(b.getFloatAttr(x.getType(), number));
  }
  Value test(StringRef comparison, ValueRange values) {
    return b.make(comparison, b.getI1Type(), values);
  }
  Value select(Value condition, Value yes, Value no) {
    return b.make("Select", {condition, yes, no});
  }

  /// An operand as a whole word, or two.
  Value extend(Value value, bool isSigned) {
    if (from.isInteger(1))
      return select(value, b.word(isSigned ? -1 : 1), b.word(0));
    if (!isSigned || from.isIndex() || from.getIntOrFloatBitWidth() >= 32)
      return value;
    return b.make("BitFieldSExtract",
                  {value, b.word(0), b.word(from.getIntOrFloatBitWidth())});
  }

  /// The low bits of a word, or of two, as the result.
  Value wrap(Value value) {
    if (to.isIndex() || to.getIntOrFloatBitWidth() >= 32)
      return value;
    value = b.make("BitwiseAnd",
                   {value, b.word((1U << to.getIntOrFloatBitWidth()) - 1)});
    return to.isInteger(1) ? test("INotEqual", {value, b.word(0)}) : value;
  }

  Value lowerIntegers() {
    StringRef logical = llvm::StringSwitch<StringRef>(name)
                            .Case("arith.andi", "LogicalAnd")
                            .Case("arith.ori", "LogicalOr")
                            .Case("arith.xori", "LogicalNotEqual")
                            .Default("");
    if (to.isInteger(1) && !logical.empty())
      return b.make(logical, operands);
    using Form = std::pair<StringRef, bool>;
    auto [form, isSigned] =
        llvm::StringSwitch<Form>(name)
            .Case("arith.addi", {"IAdd", false})
            .Case("arith.subi", {"ISub", false})
            .Case("arith.muli", {"IMul", false})
            .Case("arith.divui", {"UDiv", false})
            .Case("arith.remui", {"UMod", false})
            .Case("arith.andi", {"BitwiseAnd", false})
            .Case("arith.ori", {"BitwiseOr", false})
            .Case("arith.xori", {"BitwiseXor", false})
            .Case("arith.shli", {"ShiftLeftLogical", false})
            .Case("arith.shrui", {"ShiftRightLogical", false})
            .Case("arith.maxui", {"GL.UMax", false})
            .Case("arith.minui", {"GL.UMin", false})
            .Cases({"arith.divsi", "arith.remsi"}, {"SDiv", true})
            .Case("arith.shrsi", {"ShiftRightArithmetic", true})
            .Case("arith.maxsi", {"GL.SMax", true})
            .Case("arith.minsi", {"GL.SMin", true})
            .Case("math.absi", {"GL.SAbs", true})
            .Default({});
    if (form.empty())
      return {};
    auto wide = llvm::map_to_vector(
        operands, [&](Value operand) { return extend(operand, isSigned); });
    Value result = b.make(form, wide);
    // Vulkan's own remainder is undefined for negative numbers.
    if (isa<arith::RemSIOp>(op))
      result = b.make("ISub", {wide[0], b.make("IMul", {result, wide[1]})});
    return wrap(result);
  }

  Value lowerFromIntegers() {
    if (auto comparison = dyn_cast<arith::CmpIOp>(op)) {
      constexpr StringLiteral forms[] = {
          "IEqual",       "INotEqual",         "SLessThan", "SLessThanEqual",
          "SGreaterThan", "SGreaterThanEqual", "ULessThan", "ULessThanEqual",
          "UGreaterThan", "UGreaterThanEqual"};
      StringRef form = forms[llvm::to_underlying(comparison.getPredicate())];
      // Mesa 22.3 folds a signed comparison of a widened word with a constant
      // to the wrong answer. With the sign bits flipped it is an unsigned one.
      if (form[0] == 'S' && from.isInteger(64))
        return test(("U" + form.drop_front()).str(),
                    {b.make("BitwiseXor", {x, like(x, INT64_MIN)}),
                     b.make("BitwiseXor", {y, like(y, INT64_MIN)})});
      return test(form, {extend(x, form[0] == 'S'), extend(y, form[0] == 'S')});
    }
    bool isSigned =
        isa<arith::SIToFPOp, arith::ExtSIOp, arith::IndexCastOp>(op);
    if (!isSigned && !isa<arith::UIToFPOp, arith::ExtUIOp, arith::TruncIOp,
                          arith::IndexCastUIOp>(op))
      return {};
    Value value = extend(x, isSigned);
    if (to.isFloat())
      return b.make(isSigned ? "ConvertSToF" : "ConvertUToF", type, value);
    // An index that is out of bounds must stay so.
    if (to.isIndex() && from.isInteger(64))
      value = b.make("GL.SMin", {b.make("GL.SMax", {x, like(x, INT32_MIN)}),
                                 like(x, INT32_MAX)});
    Type wide = to.isInteger(64) ? type : b.getI32Type();
    if (value.getType() != wide)
      value = b.make(isSigned ? "SConvert" : "UConvert", wide, value);
    return wrap(value);
  }

  Value isUnordered() {
    return b.make("LogicalOr", {test("IsNan", x), test("IsNan", y)});
  }

  Value compareFloats(arith::CmpFPredicate predicate) {
    using enum arith::CmpFPredicate;
    constexpr StringLiteral forms[] = {
        "Equal",    "GreaterThan",   "GreaterThanEqual",
        "LessThan", "LessThanEqual", "NotEqual"};
    if (predicate == AlwaysFalse || predicate == AlwaysTrue)
      return b.constant(b.getIntegerAttr(type, predicate == AlwaysTrue));
    if (predicate == UNO || predicate == ORD)
      return predicate == UNO ? isUnordered()
                              : b.make("LogicalNot", isUnordered());
    bool isOrdered = predicate < ORD;
    return test(((isOrdered ? "FOrd" : "FUnord") +
                 forms[int(predicate) - int(isOrdered ? OEQ : UEQ)])
                    .str(),
                operands);
  }

  Value lowerFromFloats() {
    if (auto comparison = dyn_cast<arith::CmpFOp>(op))
      return compareFloats(comparison.getPredicate());
    if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
      return wrap(
          b.make(isa<arith::FPToSIOp>(op) ? "ConvertFToS" : "ConvertFToU",
                 to.isInteger(64) ? type : b.getI32Type(), x));
    if (!isa<arith::ExtFOp, arith::TruncFOp>(op) || type != to)
      return {};
    Value value = x;
    if (from.isBF16())
      value = b.make("Bitcast", b.getF32Type(),
                     b.make("ShiftLeftLogical", {x, b.word(16)}));
    if (from.isF16())
      value = b.make(
          "VectorExtractDynamic", b.getF32Type(),
          {b.make("GL.UnpackHalf2x16", VectorType::get(2, b.getF32Type()), x),
           b.word(0)});
    return value.getType() == type ? value : b.make("FConvert", type, value);
  }

  Value keepBits(Value value, int64_t mask) {
    Value bits = b.make(
        "Bitcast",
        b.getRegisterType(b.getIntegerType(to.getIntOrFloatBitWidth())), value);
    return b.make("BitwiseAnd", {bits, like(bits, mask)});
  }

  // Vulkan's quotient may be 2.5 places off, which would spoil 6 / 3 and the
  // ties of quantisation. So its exact remainder corrects it. That is a sum of
  // products of half words, since Vulkan need not fuse a multiply-add either.
  Value divide() {
    Value quotient = b.make("FDiv", operands), rest = x;
    if (!to.isF32())
      return quotient;
    auto halve = [&](Value value) {
      Value high = b.make("Bitcast", type, keepBits(value, -(1 << 12)));
      return std::array{high, b.make("FSub", {value, high})};
    };
    std::array divisor = halve(y);
    for (Value left : halve(quotient))
      for (Value right : divisor)
        rest = b.make("FSub", {rest, b.make("FMul", {left, right})});
    Value correction = b.make("FDiv", {rest, y});
    auto isBelow = [&](Value small, Value large) {
      return test("FOrdLessThan",
                  {b.make("GL.FAbs", small), b.make("GL.FAbs", large)});
    };
    // Unless something overflowed, or came near to underflowing.
    return select(b.make("LogicalAnd", {isBelow(correction, quotient),
                                        isBelow(real(0x1p-100), x)}),
                  b.make("FAdd", {quotient, correction}), quotient);
  }

  Value lowerFloats() {
    if (type != to)
      return {};
    if (isa<arith::DivFOp>(op))
      return divide();
    if (isa<math::CopySignOp>(op)) {
      int64_t sign = to.isF64() ? INT64_MIN : INT32_MIN;
      return b.make(
          "Bitcast", type,
          b.make("BitwiseOr", {keepBits(x, ~sign), keepBits(y, sign)}));
    }
    StringRef form = llvm::StringSwitch<StringRef>(name)
                         .Case("arith.addf", "FAdd")
                         .Case("arith.subf", "FSub")
                         .Case("arith.mulf", "FMul")
                         .Case("arith.negf", "FNegate")
                         .Cases({"arith.maximumf", "arith.maxnumf"}, "GL.FMax")
                         .Cases({"arith.minimumf", "arith.minnumf"}, "GL.FMin")
                         .Case("math.absf", "GL.FAbs")
                         .Case("math.ceil", "GL.Ceil")
                         .Case("math.floor", "GL.Floor")
                         .Case("math.roundeven", "GL.RoundEven")
                         .Case("math.sqrt", "GL.Sqrt")
                         .Case("llvm.intr.fmuladd", "GL.Fma")
                         .Default("");
    if (form.empty())
      return {};
    // What these give for a NaN, or for a negative square, is left open.
    Value result = b.make(form, operands);
    if (isa<arith::MaximumFOp, arith::MinimumFOp>(op))
      return select(isUnordered(), real(NAN), result);
    if (isa<arith::MaxNumFOp, arith::MinNumFOp>(op))
      return select(test("IsNan", x), y, select(test("IsNan", y), x, result));
    if (isa<math::SqrtOp>(op))
      return select(test("FOrdLessThan", {x, real(0)}), real(NAN), result);
    return result;
  }

  Shader &b;
  Operation *op;
  StringRef name;
  ValueRange operands;
  Value x, y;
  /// The kernel's types of the last operand and of the result.
  Type from, to;
  /// What holds the result.
  Type type;
};
} // namespace

Value nn::lowerArithmetic(Shader &b, Operation *op, ValueRange operands) {
  return ScalarLowering(b, op, operands).lower();
}
