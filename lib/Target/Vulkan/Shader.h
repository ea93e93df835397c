#ifndef NN_TARGET_VULKAN_SHADER_H
#define NN_TARGET_VULKAN_SHADER_H

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "nn/Runtime/gpu_program.h"

namespace nn {

/// Builds one kernel as a module of the spirv dialect.
///
/// Indices, and all types of 8 or 16 bits, lie in 32-bit words with zeros above
/// them. So only 64-bit types need more than every device has.
class Shader : public mlir::ImplicitLocOpBuilder {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value, 4>;
  using Body = llvm::function_ref<void()>;

  /// It uses the `nn_gpu_feature`s of `allowed` where they help.
  Shader(mlir::gpu::GPUFuncOp kernel, uint32_t allowed);
  mlir::FailureOr<llvm::SmallVector<uint32_t, 0>> serialize();

  /// What holds a scalar or a matrix of the kernel.
  mlir::Type getRegisterType(mlir::Type scalar);
  /// An op of the dialect by its name, whose header is slow to compile.
  Value make(llvm::StringRef name, mlir::Type type, mlir::ValueRange operands);
  Value make(llvm::StringRef name, mlir::ValueRange operands) {
    return make(name, operands.back().getType(), operands);
  }
  Value constant(mlir::TypedAttr value);
  Value word(uint32_t value);

  Value makeVariable(mlir::Type type);
  Value read(Value pointer);
  void write(Value pointer, Value value);
  void branch(Value condition, Body then, Body otherwise = {});
  /// `goesOn` may emit no control flow.
  void repeat(llvm::function_ref<Value()> goesOn, Body body);

  /// `memory` is an argument of the kernel's block.
  Value load(Value memory, Value index);
  /// Four elements, from a multiple of four.
  Values loadVector(Value memory, Value index);
  /// The word that holds a narrow element.
  Value loadWord(Value memory, Value index);
  void store(Value value, Value memory, Value index);

  /// Whether cooperative matrices of that side are allowed. Ask before any use
  /// of shared memory.
  bool useMatrices(int64_t side);
  /// Rows lie `stride` elements apart.
  Value loadMatrix(mlir::Type type, Value memory, Value index, uint32_t stride);
  void storeMatrix(Value matrix, Value memory, Value index, uint32_t stride);

  Value getGroup();
  Value getSubgroup() { return getBuiltIn("SubgroupId", false); }
  Value getThread();
  void barrier();
  Value sumOverGroup(Value value);
  /// As `nngpu.dot`.
  Value dot(Value x, Value y);

  /// Those that it has used.
  uint32_t features = 0;
  uint32_t sharedBytes = 0;

private:
  bool use(nn_gpu_feature feature);
  /// They need Vulkan's own memory model.
  bool hasMatrices() const {
    return features & (NN_GPU_HAS_MATRICES_16 | NN_GPU_HAS_MATRICES_8);
  }
  /// In that model, barriers order only the accesses that are marked as shared.
  mlir::Operation *markAccess(mlir::Operation *access,
                              llvm::StringRef name = "memory_access");
  /// Declares it the first time.
  Value getGlobal(const llvm::Twine &name, mlir::Type pointer,
                  llvm::ArrayRef<mlir::NamedAttribute> decorations = {});
  Value getBuiltIn(llvm::StringRef name, bool isVector);
  Value getPushConstant(unsigned index);
  Value locateShared(const llvm::Twine &name, mlir::Type element, int64_t count,
                     Value index);
  /// With the buffer seen as an array of `unit`.
  Value locateInBuffer(Value memory, Value index, mlir::Type unit);
  /// In bytes, from the start of the binding.
  Value getOffset(Value memory, Value index);
  Value getShiftInWord(Value memory, Value index);
  bool isShared(Value memory);
  /// Whether a narrow buffer is accessed by elements, and not by words.
  bool isByElements(Value memory);
  Value locate(Value memory, Value index);

  mlir::gpu::GPUFuncOp kernel;
  uint32_t allowed;
  mlir::OwningOpRef<mlir::Operation *> module;
  mlir::Operation *function;
  llvm::StringMap<mlir::Operation *> globals;
  llvm::SmallVector<mlir::Attribute> builtIns;
};

/// The op on scalars that lie in registers. Null if there is no way.
mlir::Value lowerArithmetic(Shader &b, mlir::Operation *op,
                            mlir::ValueRange operands);

} // namespace nn

#endif // NN_TARGET_VULKAN_SHADER_H
