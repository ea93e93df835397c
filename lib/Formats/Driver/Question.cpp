// A number is eight bytes, and a text or a list follows its length. Both sides
// are of one release, on one machine.

#include "nn/Formats/Driver/Question.h"

#include <cstring>

namespace nn {
namespace {

template <typename Coder>
void visit(Coder &code, DriverQuestion::Constant &constant) {
  code(constant.bytes, constant.data);
}

template <typename Coder>
void visit(Coder &code, DriverQuestion &question) {
  code(question.driver, question.library, question.options, question.nodeCount,
       question.graph, question.inputCount, question.outputCount,
       question.constants);
}

template <typename Coder>
void visit(Coder &code, DriverAnswer &answer) {
  code(answer.failure, answer.isAbsent, answer.version, answer.reasons);
}

struct Writer {
  void operator()(auto &...fields) { (add(fields), ...); }

  void add(uint64_t number) {
    file.append(reinterpret_cast<const char *>(&number), sizeof number);
  }
  void add(std::string &text) {
    add(text.size());
    file += text;
  }
  void add(DriverQuestion::Constant &constant) { visit(*this, constant); }
  template <typename Item>
  void add(std::vector<Item> &list) {
    add(list.size());
    for (Item &item : list)
      add(item);
  }

  std::string file;
};

struct Reader {
  void operator()(auto &...fields) { (take(fields), ...); }

  uint64_t takeNumber() {
    uint64_t number = 0;
    isIntact &= rest.size() >= sizeof number;
    if (isIntact) {
      std::memcpy(&number, rest.data(), sizeof number);
      rest.remove_prefix(sizeof number);
    }
    return number;
  }
  uint64_t takeLength() {
    uint64_t length = takeNumber();
    isIntact &= length <= rest.size();
    return isIntact ? length : 0;
  }

  void take(uint64_t &number) { number = takeNumber(); }
  void take(bool &flag) { flag = takeNumber(); }
  void take(std::string &text) {
    uint64_t length = takeLength();
    text = rest.substr(0, length);
    rest.remove_prefix(length);
  }
  void take(DriverQuestion::Constant &constant) { visit(*this, constant); }
  template <typename Item>
  void take(std::vector<Item> &list) {
    list.resize(takeLength());
    for (Item &item : list)
      take(item);
  }

  std::string_view rest;
  bool isIntact = true;
};

template <typename Message>
std::string writeMessage(Message message) {
  Writer writer;
  visit(writer, message);
  return writer.file;
}

template <typename Message>
std::optional<Message> readMessage(std::string_view file) {
  Message message;
  Reader reader{file};
  visit(reader, message);
  if (!reader.isIntact || !reader.rest.empty())
    return std::nullopt;
  return message;
}

} // namespace

std::string DriverQuestion::write() const { return writeMessage(*this); }
std::string DriverAnswer::write() const { return writeMessage(*this); }

std::optional<DriverQuestion> DriverQuestion::read(std::string_view file) {
  return readMessage<DriverQuestion>(file);
}

std::optional<DriverAnswer> DriverAnswer::read(std::string_view file) {
  return readMessage<DriverAnswer>(file);
}

} // namespace nn
