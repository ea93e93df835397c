#include "CodeGen/Common/Math/ExpandMath.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "nn/CodeGen/CPU/Isa.h"
#include "nn/CodeGen/Passes.h"

namespace nn {
#define GEN_PASS_DEF_CPUEXPANDMATH
#include "nn/CodeGen/Passes.h.inc"
} // namespace nn

using namespace mlir;

namespace {
struct CPUExpandMath : nn::impl::CPUExpandMathBase<CPUExpandMath> {
  void runOnOperation() override {
    getOperation()->walk<WalkOrder::PreOrder>([](func::FuncOp function) {
      if (const nn::cpu::Isa *isa = nn::cpu::getIsa(function))
        nn::expandMath(function, {isa->hasRounding, isa->hasHalfConversions});
      return WalkResult::skip();
    });
  }
};
} // namespace
