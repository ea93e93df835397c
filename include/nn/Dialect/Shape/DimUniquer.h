#ifndef NN_DIALECT_SHAPE_DIMUNIQUER_H
#define NN_DIALECT_SHAPE_DIMUNIQUER_H

#include "nn/Dialect/Shape/Dim.h"
#include "llvm/ADT/FoldingSet.h"

#include <atomic>
#include <deque>
#include <mutex>

namespace nn {

/// Keeps one copy of each atom and polynomial of a context, so that sizes
/// compare as pointers. Arithmetic finds it through its operands' atoms. It is
/// thread-safe.
class DimUniquer {
public:
  const Atom *getSymbol(Atom::Kind kind, int64_t id);
  const Atom *getFunction(Atom::Kind kind, llvm::ArrayRef<Dim> operands);
  /// The terms are in canonical form.
  const Polynomial *getPolynomial(llvm::ArrayRef<Term> terms);

  /// Above the number of every symbol that is in use. Passes that take numbers
  /// from it run on whole modules, so that their order is fixed.
  std::atomic<int64_t> nextSymbol = 0;

private:
  template <typename T>
  class Pool {
  public:
    const T *get(const llvm::FoldingSetNodeID &key,
                 llvm::function_ref<T()> make);

  private:
    struct Node : llvm::FastFoldingSetNode {
      Node(const llvm::FoldingSetNodeID &key, T value)
          : FastFoldingSetNode(key), value(std::move(value)) {}

      T value;
    };

    std::mutex mutex;
    std::deque<Node> nodes;
    llvm::FoldingSet<Node> index;
  };

  Pool<Atom> atoms;
  Pool<Polynomial> polynomials;
};

} // namespace nn

#endif // NN_DIALECT_SHAPE_DIMUNIQUER_H
