#ifndef NN_DIALECT_IR_OPLIST_H
#define NN_DIALECT_IR_OPLIST_H

#include "nn/Dialect/IR/Ops.h"

namespace nn {

/// Calls `visit.operator()<Op>()` for each op class of the dialect. So a set of
/// overloads needs no list of the ops that it has.
template <typename Visitor>
void forEachOpClass(Visitor visit) {
  [&]<typename... Ops>(std::tuple<Ops...> *) {
    (visit.template operator()<Ops>(), ...);
  }(static_cast<std::tuple<
#define GET_OP_LIST
#include "nn/Dialect/IR/Ops.cpp.inc"
        > *>(nullptr));
}

} // namespace nn

#endif // NN_DIALECT_IR_OPLIST_H
