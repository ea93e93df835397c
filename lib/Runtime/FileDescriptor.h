#ifndef NN_RUNTIME_FILEDESCRIPTOR_H
#define NN_RUNTIME_FILEDESCRIPTOR_H

#include <unistd.h>

namespace nn::runtime {

class FileDescriptor {
public:
  explicit FileDescriptor(int descriptor) : descriptor(descriptor) {}
  ~FileDescriptor() {
    if (*this)
      close(descriptor);
  }
  FileDescriptor(const FileDescriptor &) = delete;
  FileDescriptor &operator=(const FileDescriptor &) = delete;

  explicit operator bool() const { return descriptor >= 0; }
  int get() const { return descriptor; }

private:
  int descriptor;
};

} // namespace nn::runtime

#endif // NN_RUNTIME_FILEDESCRIPTOR_H
