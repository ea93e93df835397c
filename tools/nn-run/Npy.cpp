#include "Npy.h"

#include "Failure.h"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <optional>

namespace nn::run {

static constexpr std::string_view magic = "\x93NUMPY";

/// Such as "f4".
static std::string typeCode(const runtime::DataType &type) {
  return type.kind + std::to_string(type.bytes);
}

namespace {

struct Header {
  std::string_view descr;
  bool isFortranOrder = false;
  std::vector<int64_t> shape;
};

/// Reads the Python dict that describes the array.
class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> isFortranOrder;
    std::optional<std::vector<int64_t>> shape;
    parseList("{", "}", [&] {
      std::string_view key = parseString();
      expect(":");
      if (key == "descr" && accept("["))
        throw Failure("it holds records, not numbers");
      if (key == "descr")
        descr = parseString();
      else if (key == "fortran_order")
        isFortranOrder = parseBool();
      else if (key == "shape")
        shape = parseShape();
      else
        throw Failure("its header has the unknown key '" + std::string(key) +
                      "'");
    });
    if (!descr || !isFortranOrder || !shape)
      throw Failure("its header lacks 'descr', 'fortran_order' or 'shape'");
    return {*descr, *isFortranOrder, *shape};
  }

private:
  template <typename Element>
  void parseList(const char *open, const char *close, Element parseElement) {
    expect(open);
    while (!accept(close)) {
      parseElement();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    const char *quote = accept("\"") ? "\"" : "'";
    if (*quote == '\'')
      expect(quote);
    std::string_view text = rest.substr(0, rest.find(quote));
    rest.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  bool parseBool() {
    if (accept("True"))
      return true;
    expect("False");
    return false;
  }

  std::vector<int64_t> parseShape() {
    std::vector<int64_t> shape;
    parseList("(", ")", [&] {
      int64_t size = -1;
      const char *end =
          std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr;
      if (size < 0)
        throw Failure("its shape holds something that is not a size");
      rest.remove_prefix(end - rest.data());
      accept("L"); // Python 2 marked long integers.
      shape.push_back(size);
    });
    return shape;
  }

  bool accept(std::string_view token) {
    rest.remove_prefix(
        std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(const char *token) {
    if (!accept(token))
      throw Failure(std::string("its header is damaged: expected ") + token);
  }

  std::string_view rest;
};

} // namespace

static std::string_view take(std::string_view &file, size_t bytes) {
  if (file.size() < bytes)
    throw Failure("it is truncated: its header is incomplete");
  std::string_view front = file.substr(0, bytes);
  file.remove_prefix(bytes);
  return front;
}

static Header takeHeader(std::string_view &file) {
  if (file.starts_with("PK\x03\x04"))
    throw Failure("it is an .npz archive: save one array with numpy.save");
  if (!file.starts_with(magic))
    throw Failure(file.empty() ? "it is empty" : "it is not a .npy file");
  take(file, magic.size());
  int version = uint8_t(take(file, 2)[0]);
  if (version < 1 || version > 3)
    throw Failure("it has .npy version " + std::to_string(version) +
                  " (1 to 3 are supported)");
  std::string_view lengthField = take(file, version == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, lengthField.data(), lengthField.size());
  return HeaderParser(take(file, length)).parse();
}

static uint32_t parseDtype(std::string_view descr) {
  std::string_view code = descr.substr(descr.find_first_of("<>|=") == 0);
  for (const runtime::DataType &type : runtime::dataTypes)
    if (code == typeCode(type))
      return type.code;
  throw Failure("its dtype '" + std::string(descr) +
                "' is not one that a model can take");
}

static size_t checkedByteSize(const Array &array, size_t available) {
  if (std::ranges::count(array.shape, 0) > 0)
    return 0;
  size_t bytes = nn_dtype_bytes(array.dtype);
  bool overflows = false;
  for (int64_t size : array.shape)
    overflows |= __builtin_mul_overflow(bytes, size, &bytes);
  if (overflows || bytes > available)
    throw Failure("it is truncated: " + std::to_string(available) +
                  " bytes of data are too few for " +
                  typeText(array.dtype, array.shape));
  return bytes;
}

static void copyFromFortranOrder(std::string_view source, Array &array) {
  size_t elementBytes = nn_dtype_bytes(array.dtype);
  size_t count = array.data.size() / elementBytes;
  for (size_t from = 0; from < count; ++from) {
    size_t to = 0, rest = from;
    for (int64_t size : array.shape) {
      to = to * size + rest % size;
      rest /= size;
    }
    std::memcpy(&array.data[to * elementBytes], &source[from * elementBytes],
                elementBytes);
  }
}

Array decodeNpy(std::string_view file) {
  Header header = takeHeader(file);
  Array array{parseDtype(header.descr), header.shape, {}};
  array.data.assign(file.begin(),
                    file.begin() + checkedByteSize(array, file.size()));
  if (header.isFortranOrder)
    copyFromFortranOrder(file, array);
  if (header.descr.starts_with('>')) {
    size_t step = scalarBytes(array.dtype);
    for (auto at = array.data.begin(); at != array.data.end(); at += step)
      std::reverse(at, at + step);
  }
  if (array.dtype == NN_BOOL)
    for (char &value : array.data)
      value = char(value != 0);
  return array;
}

static std::string readFile(const std::string &path) {
  std::ifstream file(toPath(path), std::ios::binary);
  if (!file)
    throw Failure(std::strerror(errno));
  std::string contents;
  char block[1 << 16];
  // A foreign file may be huge, and its first block is enough to refuse it.
  do
    contents.append(block, file.read(block, sizeof block).gcount());
  while (contents.starts_with(magic) && file);
  if (file.bad())
    throw Failure(std::strerror(errno));
  return contents;
}

Array readNpy(const std::string &path) {
  try {
    return decodeNpy(readFile(path));
  } catch (const Failure &failure) {
    throw Failure("cannot read '" + path + "': " + failure.what());
  }
}

std::string npyHeader(const Array &array) {
  std::string dict = "{'descr': '";
  dict += nn_dtype_bytes(array.dtype) == 1 ? '|' : '<';
  dict += typeCode(runtime::findDataType(array.dtype));
  dict += "', 'fortran_order': False, 'shape': (";
  for (size_t i = 0; i < array.shape.size(); ++i)
    dict += (i ? ", " : "") + std::to_string(array.shape[i]);
  dict += array.shape.size() == 1 ? ",), }" : "), }";

  constexpr size_t alignment = 64, prefixBytes = magic.size() + 4;
  dict.append(alignment - 1 - (prefixBytes + dict.size()) % alignment, ' ');
  dict += '\n';
  return std::string(magic) + '\1' + '\0' + char(dict.size()) +
         char(dict.size() >> 8) + dict;
}

} // namespace nn::run
