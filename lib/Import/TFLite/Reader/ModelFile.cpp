#include "ModelFile.h"

#include "Versions.h"

#include "Import/Common/Module.h"
#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace nn::tflite {

constexpr uint32_t kSchemaVersion = 3;
constexpr size_t kHeaderBytes = 8;

/// Old files have only the one-byte field, and new ones cap it at 127.
BuiltinOperator getBuiltin(const OperatorCode &code) {
  return std::max(code.builtin_code(),
                  static_cast<BuiltinOperator>(code.deprecated_builtin_code()));
}

std::string getOpName(const OperatorCode &code) {
  BuiltinOperator builtin = getBuiltin(code);
  if (builtin == BuiltinOperator::CUSTOM)
    return toText(code.custom_code()).str();
  StringRef name = EnumNameBuiltinOperator(builtin);
  return name.empty() ? "operator " + std::to_string(static_cast<int>(builtin))
                      : name.str();
}

/// What to do about a file that is often taken for a model.
static StringRef getAdvice(StringRef bytes) {
  if (bytes.starts_with("version https://git-lfs"))
    return "it is a Git LFS pointer; fetch the model with `git lfs pull`";
  // MediaPipe's .task bundles have two bytes before the archive.
  if (bytes.take_front(6).contains("PK\x03\x04"))
    return "it is a ZIP archive; unpack it and use the .tflite file inside";
  if (bytes.starts_with("\x1f\x8b"))
    return "it is compressed; unpack it with gunzip";
  return "it lacks the identifier TFL3";
}

static bool isWellFormed(StringRef bytes) {
  // Only appended buffers can lie past the size limit of a FlatBuffer.
  bytes = bytes.take_front(FLATBUFFERS_MAX_BUFFER_SIZE - 1);
  flatbuffers::Verifier verifier(bytes.bytes_begin(), bytes.size());
  return VerifyModelBuffer(verifier);
}

FailureOr<ModelFile> ModelFile::open(llvm::MemoryBufferRef file,
                                     Location location) {
  StringRef bytes = file.getBuffer();
  if (bytes.empty())
    return emitError(location, "the file is empty");
  if (bytes.size() < kHeaderBytes || !ModelBufferHasIdentifier(bytes.data()))
    return emitError(location) << "not a TFLite model: " << getAdvice(bytes);
  if (!isWellFormed(bytes))
    return emitError(location)
           << "the file is cut short or damaged: its " << bytes.size()
           << " bytes are not a well-formed FlatBuffer";

  ModelFile result(bytes);
  if (result.model->version() != kSchemaVersion)
    return emitError(location)
           << "schema version " << result.model->version()
           << " is not supported (version " << kSchemaVersion << " is)";
  if (std::optional<std::string> part = findNewerPart(*result.model))
    return emitError(location) << *part << kIsNewer;
  if (sizeOf(result.model->subgraphs()) == 0)
    return emitError(location, "the model has no subgraph");
  int64_t nodeCount = 0;
  for (const SubGraph *graph : *result.model->subgraphs())
    nodeCount += sizeOf(graph->operators());
  if (failed(checkNodeCount(nodeCount, location)) ||
      failed(result.external.load(*result.model, file.getBufferIdentifier(),
                                  location)) ||
      failed(result.checkReferences(location)))
    return failure();
  return result;
}

const SubGraph *ModelFile::getGraph(int64_t index) const {
  bool exists = index >= 0 && index < sizeOf(model->subgraphs());
  return exists ? model->subgraphs()->Get(index) : nullptr;
}

FailureOr<const SignatureDef *>
ModelFile::findSignature(StringRef key, Location location) const {
  SmallVector<StringRef> keys = getSignatureKeys();
  for (auto [index, own] : llvm::enumerate(keys))
    if (key.empty() || key == own)
      return model->signature_defs()->Get(index);
  if (key.empty())
    return nullptr;
  return emitError(location)
         << "--signature names '" << key << "', but the model has "
         << (keys.empty() ? "none" : "'" + llvm::join(keys, "', '") + "'");
}

SmallVector<StringRef> ModelFile::getSignatureKeys() const {
  return llvm::map_to_vector(
      llvm::seq(sizeOf(model->signature_defs())), [&](int64_t index) {
        return toText(model->signature_defs()->Get(index)->signature_key());
      });
}

/// Offsets 0 and 1 mean that there is nothing outside the FlatBuffer.
static bool isAppended(uint64_t offset) { return offset > 1; }

bool ModelFile::holds(uint64_t offset, uint64_t size) const {
  return !isAppended(offset) ||
         (offset <= bytes.size() && size <= bytes.size() - offset);
}

ArrayRef<char> ModelFile::getBytes(const flatbuffers::Vector<uint8_t> *inside,
                                   uint64_t offset, uint64_t size) const {
  if (sizeOf(inside) > 0)
    return {reinterpret_cast<const char *>(inside->data()), inside->size()};
  if (isAppended(offset))
    return {bytes.data() + offset, size};
  return {};
}

ArrayRef<char> ModelFile::getData(const Tensor &tensor) const {
  if (tensor.external_buffer() != 0)
    return external.buffers.at(tensor.external_buffer());
  if (sizeOf(model->buffers()) == 0)
    return {};
  const Buffer &buffer = *model->buffers()->Get(tensor.buffer());
  return getBytes(buffer.data(), buffer.offset(), buffer.size());
}

ArrayRef<char> ModelFile::getCustomOptions(const Operator &op) const {
  return getBytes(op.custom_options(), op.large_custom_options_offset(),
                  op.large_custom_options_size());
}

LogicalResult ModelFile::checkReferences(Location location) const {
  for (int64_t index = 0; index < sizeOf(model->buffers()); ++index) {
    const Buffer &buffer = *model->buffers()->Get(index);
    if (!holds(buffer.offset(), buffer.size()))
      return emitError(location)
             << "the file is cut short: buffer " << index << " is "
             << buffer.size() << " bytes at offset " << buffer.offset()
             << ", but the file has " << bytes.size();
  }
  for (int64_t index = 0; index < sizeOf(model->signature_defs()); ++index) {
    uint32_t graph = model->signature_defs()->Get(index)->subgraph_index();
    if (!getGraph(graph))
      return emitError(location)
             << "the file is damaged: signature " << index
             << " refers to subgraph " << graph << ", but there are "
             << sizeOf(model->subgraphs());
  }
  return success(llvm::all_of(*model->subgraphs(), [&](const SubGraph *graph) {
    return succeeded(checkReferences(*graph, location));
  }));
}

LogicalResult ModelFile::checkReferences(const SubGraph &graph,
                                         Location location) const {
  auto isValid = [&](const Twine &owner, StringRef kind, int64_t index,
                     int64_t count) {
    if (index >= 0 && index < count)
      return true;
    emitError(location) << "the file is damaged: " << owner << " refers to "
                        << kind << " " << index << ", but there are " << count;
    return false;
  };
  auto areTensors = [&](const Twine &owner, ArrayRef<int64_t> indices) {
    return llvm::all_of(indices, [&](int64_t index) {
      return isValid(owner, "tensor", index, sizeOf(graph.tensors()));
    });
  };

  if (!areTensors("a graph input", toList(graph.inputs())) ||
      !areTensors("a graph output", toList(graph.outputs())))
    return failure();
  for (int64_t index = 0; index < sizeOf(graph.tensors()); ++index) {
    uint32_t buffer = graph.tensors()->Get(index)->buffer();
    if (buffer != 0 && !isValid("tensor " + Twine(index), "buffer", buffer,
                                sizeOf(model->buffers())))
      return failure();
    uint32_t id = graph.tensors()->Get(index)->external_buffer();
    if (id != 0 && !external.buffers.contains(id))
      return emitError(location)
             << "the file is damaged: tensor " << index
             << " refers to external buffer " << id << ", which is not listed";
  }
  for (int64_t index = 0; index < sizeOf(graph.operators()); ++index) {
    const Operator &op = *graph.operators()->Get(index);
    std::string owner = "operator " + std::to_string(index);
    Shape inputs = toList(op.inputs());
    llvm::erase(inputs, kOmitted);
    if (!isValid(owner, "operator code", op.opcode_index(),
                 sizeOf(model->operator_codes())) ||
        !areTensors(owner, inputs) ||
        !areTensors(owner, toList(op.outputs())) ||
        !areTensors(owner, toList(op.intermediates())))
      return failure();
    if (!holds(op.large_custom_options_offset(),
               op.large_custom_options_size()))
      return emitError(location) << "the file is cut short: the options of "
                                 << owner << " lie past its end";
  }
  return success();
}

} // namespace nn::tflite
