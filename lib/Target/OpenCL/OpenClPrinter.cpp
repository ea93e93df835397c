// MLIR's EmitC conversion drops address spaces, so OpenCL C is printed here.
// Each op is one statement. Integers are unsigned, so that they wrap as MLIR's
// do, and signed ops convert their operands.

#include "OpenClPrinter.h"

#include "Target/GPUProgram/ProgramWriter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/CodeGen/GPU/Ops.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using llvm::formatv;

// The driver defines the macros from what the device says of itself. Without
// exact division a quotient may be 2.5 places off, so its remainder corrects
// it.
constexpr StringLiteral kPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef NN_HAS_FMA
#define multiply_add fma
#else
#define multiply_add(x, y, z) ((x) * (y) + (z))
#endif
float divide(float x, float y) {
  float quotient = x / y;
#ifndef NN_HAS_EXACT_DIVISION
  float correction = fma(-quotient, y, x) / y;
  if (fabs(correction) < fabs(quotient) && fabs(x) > 0x1p-100f)
    quotient += correction;
#endif
  return quotient;
}
#if defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
#define dot_word dot_4x8packed_ss_int
#elif defined(cl_arm_integer_dot_product_int8)
#pragma OPENCL EXTENSION cl_arm_integer_dot_product_int8 : enable
#define dot_word(x, y) arm_dot(as_char4(x), as_char4(y))
#endif
uint4 dot_words(uint4 x, uint4 y) {
#ifdef dot_word
  return as_uint4((int4)(dot_word(x.s0, y.s0), dot_word(x.s1, y.s1),
                         dot_word(x.s2, y.s2), dot_word(x.s3, y.s3)));
#else
#define product(left) (as_int4(x << left) >> 24) * (as_int4(y << left) >> 24)
  return as_uint4(product(24) + product(16) + product(8) + product(0));
#endif
}
ushort round_to_half(float x) {
  ushort bits;
  vstore_half_rte(x, 0, (half *)&bits);
  return bits;
}
ulong integer_power(ulong base, ulong rest) {
  ulong result = 1;
  for (; rest != 0; rest >>= 1, base *= base)
    result *= rest & 1 ? base : 1;
  return result;
}
)";

/// In a form, $0 is an operand, #0 that operand as a signed number, @0 as an
/// unsigned one that C does not promote to int, S0 its address space, and T the
/// result's type.
static StringRef findForm(StringRef op) {
  return llvm::StringSwitch<StringRef>(op)
      .Case("arith.addf", "$0 + $1")
      .Case("arith.subf", "$0 - $1")
      .Case("arith.mulf", "$0 * $1")
      .Case("arith.divf", "divide($0, $1)")
      .Case("arith.negf", "-$0")
      .Case("arith.remf", "fmod($0, $1)")
      .Case("arith.maxnumf", "fmax($0, $1)")
      .Case("arith.minnumf", "fmin($0, $1)")
      .Case("arith.maximumf", "isunordered($0, $1) ? $0 + $1 : fmax($0, $1)")
      .Case("arith.minimumf", "isunordered($0, $1) ? $0 + $1 : fmin($0, $1)")
      .Case("arith.addi", "@0 + @1")
      .Case("arith.subi", "@0 - @1")
      .Case("arith.muli", "@0 * @1")
      .Case("arith.divui", "@0 / @1")
      .Case("arith.remui", "@0 % @1")
      .Case("arith.divsi", "#0 / #1")
      .Case("arith.remsi", "#0 % #1")
      .Case("arith.andi", "@0 & @1")
      .Case("arith.ori", "@0 | @1")
      .Case("arith.xori", "@0 ^ @1")
      .Case("arith.shli", "@0 << @1")
      .Case("arith.shrui", "@0 >> @1")
      .Case("arith.maxui", "max(@0, @1)")
      .Case("arith.minui", "min(@0, @1)")
      .Case("arith.maxsi", "max(#0, #1)")
      .Case("arith.minsi", "min(#0, #1)")
      .Case("arith.select", "$0 ? $1 : $2")
      .Cases({"arith.bitcast", "llvm.bitcast"}, "as_T($0)")
      .Cases({"arith.extui", "arith.trunci", "arith.index_castui",
              "arith.uitofp", "vector.broadcast"},
             "(T)($0)")
      .Cases({"arith.extsi", "arith.index_cast", "arith.sitofp"}, "(T)#0")
      .Case("arith.fptosi", "(long)$0")
      .Case("arith.fptoui", "(ulong)$0")
      .Case("math.absf", "fabs($0)")
      .Case("math.absi", "abs(#0)")
      .Case("math.atan2", "atan2($0, $1)")
      .Case("math.ceil", "ceil($0)")
      .Case("math.copysign", "copysign($0, $1)")
      .Case("math.cos", "cos($0)")
      .Case("math.erf", "erf($0)")
      .Case("math.exp", "exp($0)")
      .Case("math.floor", "floor($0)")
      .Case("math.fma", "multiply_add($0, $1, $2)")
      .Case("math.ipowi", "integer_power($0, $1)")
      .Case("math.log", "log($0)")
      .Case("math.powf", "pow($0, $1)")
      .Case("math.roundeven", "rint($0)")
      .Case("math.sin", "sin($0)")
      .Case("math.sqrt", "sqrt($0)")
      .Case("math.tanh", "tanh($0)")
      .Case("memref.load", "$0[$1]")
      .Case("memref.store", "$1[$2] = $0")
      .Case("vector.load", "*(S0 T *)($0 + $1)")
      .Case("vector.store", "vstore4($0, 0, $1 + $2)")
      .Case("gpu.barrier", "barrier(CLK_LOCAL_MEM_FENCE)")
      .Case("gpu.block_id", "get_group_id(0)")
      .Case("gpu.thread_id", "get_local_id(0)")
      .Case("gpu.return", "return")
      .Default("");
}

static StringRef findForm(arith::CmpIPredicate predicate) {
  constexpr StringLiteral forms[] = {
      "$0 == $1", "$0 != $1", "#0 < #1",  "#0 <= #1", "#0 > #1",
      "#0 >= #1", "$0 < $1",  "$0 <= $1", "$0 > $1",  "$0 >= $1"};
  return forms[llvm::to_underlying(predicate)];
}

static StringRef findForm(arith::CmpFPredicate predicate) {
  constexpr StringLiteral forms[] = {"0",
                                     "$0 == $1",
                                     "$0 > $1",
                                     "$0 >= $1",
                                     "$0 < $1",
                                     "$0 <= $1",
                                     "islessgreater($0, $1)",
                                     "isordered($0, $1)",
                                     "!islessgreater($0, $1)",
                                     "!($0 <= $1)",
                                     "!($0 < $1)",
                                     "!($0 >= $1)",
                                     "!($0 > $1)",
                                     "$0 != $1",
                                     "isunordered($0, $1)",
                                     "1"};
  return forms[llvm::to_underlying(predicate)];
}

static unsigned getBits(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static StringRef getSignedName(Type type) {
  unsigned bits = getBits(type);
  return bits <= 8    ? "char"
         : bits == 16 ? "short"
         : bits == 32 ? "int"
                      : "long";
}

/// A boolean is a uchar that holds 0 or 1, and a 16-bit float is its bits.
static std::string getTypeName(Type type) {
  if (auto vector = dyn_cast<VectorType>(type))
    return getTypeName(vector.getElementType()) +
           std::to_string(vector.getNumElements());
  if (type.isF32() || type.isF64())
    return type.isF64() ? "double" : "float";
  return "u" + getSignedName(type).str();
}

static std::string printConstant(TypedAttr value) {
  if (auto splat = dyn_cast<SplatElementsAttr>(value))
    return formatv("({0})({1})", getTypeName(value.getType()),
                   printConstant(splat.getSplatValue<TypedAttr>()));
  if (auto integer = dyn_cast<IntegerAttr>(value))
    return std::to_string(integer.getValue().getZExtValue()) +
           (getBits(value.getType()) > 32 ? "UL" : "U");
  if (getBits(value.getType()) == 16)
    return std::to_string(
        cast<FloatAttr>(value).getValue().bitcastToAPInt().getZExtValue());
  double real = cast<FloatAttr>(value).getValueAsDouble();
  if (!std::isfinite(real))
    return std::isnan(real) ? "NAN" : real > 0 ? "INFINITY" : "-INFINITY";
  return formatv("{0}{1}", llvm::format("%a", real),
                 value.getType().isF64() ? "" : "f");
}

namespace {
class OpenClPrinter {
public:
  explicit OpenClPrinter(raw_ostream &out) : out(out) {}

  LogicalResult print(gpu::GPUFuncOp kernel) {
    unsigned count = kernel.getFunctionType().getNumInputs();
    out << formatv("\nkernel __attribute__((reqd_work_group_size({0}, 1, 1)))\n"
                   "void {1}(",
                   nn::countThreads(kernel), kernel.getName());
    for (unsigned i = 0; i < count; ++i)
      out << formatv("{1}global char *buffer{0}, ulong offset{0}", i,
                     i > 0 ? ", " : "");
    out << ") {\n";
    for (BlockArgument memory : kernel.front().getArguments()) {
      auto type = dyn_cast<MemRefType>(memory.getType());
      if (!type || !type.hasStaticShape())
        return kernel.emitOpError("must take only static memrefs");
      std::string element = getTypeName(type.getElementType());
      if (memory.getArgNumber() < count)
        out << formatv(
            "global {0} *{1} = (global {0} *)(buffer{2} + offset{2});\n",
            element, getName(memory), memory.getArgNumber());
      else
        out << formatv("local {0} {1}[{2}] __attribute__((aligned(16)));\n",
                       element, getName(memory), type.getNumElements());
    }
    return print(kernel.front());
  }

private:
  std::string getName(Value value) {
    return "v" + std::to_string(
                     numbers.try_emplace(value, numbers.size()).first->second);
  }

  void declare(Value value, StringRef text) {
    out << getTypeName(value.getType()) << " " << getName(value) << " = ";
    // Only a boolean's lowest bit counts.
    out << formatv(value.getType().isInteger(1) ? "({0}) & 1;\n" : "{0};\n",
                   text);
  }

  std::string fill(StringRef form, Operation *op) {
    std::string text;
    for (size_t i = 0; i < form.size(); ++i) {
      char mark = form[i];
      if (mark == 'T' && op->getNumResults() == 1) {
        text += getTypeName(op->getResult(0).getType());
      } else if (mark == 'S') {
        auto memory =
            cast<MemRefType>(op->getOperand(form[++i] - '0').getType());
        text += memory.getMemorySpace() ? "local" : "global";
      } else if (StringRef("$#@").contains(mark)) {
        Value operand = op->getOperand(form[++i] - '0');
        Type type = operand.getType();
        if (auto vector = dyn_cast<VectorType>(type); vector && mark == '#') {
          text +=
              formatv("as_{0}{1}({2})", getSignedName(vector.getElementType()),
                      vector.getNumElements(), getName(operand));
          continue;
        }
        if (mark == '#')
          text += formatv("({0}){1}", getSignedName(type),
                          type.isInteger(1) ? "-" : "");
        else if (mark == '@' && type.isInteger() && getBits(type) < 32)
          text += "(uint)";
        text += getName(operand);
      } else {
        text += mark;
      }
    }
    return text;
  }

  LogicalResult print(Block &block) {
    for (Operation &op : block)
      if (failed(print(&op)))
        return failure();
    out << "}\n";
    return success();
  }

  LogicalResult print(scf::ForOp loop) {
    for (auto [result, initial] : llvm::zip(loop.getResults(), loop.getInits()))
      declare(result, getName(initial));
    out << formatv("for (int {0} = {1}; {0} < (int){2}; {0} += {3}) {{\n",
                   getName(loop.getInductionVar()),
                   getName(loop.getLowerBound()), getName(loop.getUpperBound()),
                   getName(loop.getStep()));
    for (auto [carried, result] :
         llvm::zip(loop.getRegionIterArgs(), loop.getResults()))
      declare(carried, getName(result));
    return print(*loop.getBody());
  }

  LogicalResult print(Operation *op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return print(loop);
    if (auto branch = dyn_cast<scf::IfOp>(op); branch && !branch.elseBlock()) {
      out << "if (" << getName(branch.getCondition()) << ") {\n";
      return print(*branch.thenBlock());
    }
    if (isa<scf::YieldOp>(op)) {
      for (auto [result, next] :
           llvm::zip(op->getParentOp()->getResults(), op->getOperands()))
        out << getName(result) << " = " << getName(next) << ";\n";
      return success();
    }
    std::string text =
        TypeSwitch<Operation *, std::string>(op)
            .Case([](arith::ConstantOp constant) {
              return printConstant(constant.getValue());
            })
            .Case<arith::CmpIOp, arith::CmpFOp>([&](auto comparison) {
              return fill(findForm(comparison.getPredicate()), op);
            })
            .Case([&](arith::ExtFOp widen) {
              Type from = widen.getIn().getType();
              return fill(from.isF16()    ? "vload_half(0, (const half *)&$0)"
                          : from.isBF16() ? "as_float((uint)$0 << 16)"
                                          : "(T)($0)",
                          op);
            })
            .Case([&](arith::TruncFOp narrow) {
              return fill(narrow.getType().isF16() ? "round_to_half($0)"
                                                   : "(T)($0)",
                          op);
            })
            .Case([&](nn::nngpu::DotOp dot) {
              return fill(isa<VectorType>(dot.getType())
                              ? "dot_words($0, $1)"
                              : "dot_words((uint4)$0, (uint4)$1).s0",
                          op);
            })
            .Case([&](arith::ShRSIOp) {
              return fill(isa<VectorType>(op->getResultTypes()[0])
                              ? "as_T(#0 >> #1)"
                              : "#0 >> #1",
                          op);
            })
            .Case([&](vector::ExtractOp lane) {
              return fill("$0.s", op) +
                     std::to_string(lane.getStaticPosition().front());
            })
            .Default([&](Operation *) {
              return fill(findForm(op->getName().getStringRef()), op);
            });
    if (text.empty())
      return op->emitOpError("has no form in OpenCL C");
    if (op->getNumResults() == 0)
      out << text << ";\n";
    else
      declare(op->getResult(0), text);
    return success();
  }

  raw_ostream &out;
  DenseMap<Value, size_t> numbers;
};
} // namespace

FailureOr<std::string> nn::printOpenCl(gpu::GPUModuleOp module) {
  std::string source = kPrelude.str();
  llvm::raw_string_ostream out(source);
  for (auto kernel : module.getOps<gpu::GPUFuncOp>())
    if (failed(OpenClPrinter(out).print(kernel)))
      return failure();
  return source;
}
