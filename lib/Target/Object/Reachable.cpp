#include "Reachable.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

std::unique_ptr<Module> nn::cloneReachable(ArrayRef<Function *> roots) {
  SetVector<const Value *> reached(roots.begin(), roots.end());
  auto visit = [&](const User &user) {
    reached.insert_range(
        make_filter_range(user.operand_values(), IsaPred<Constant>));
  };
  for (size_t i = 0; i < reached.size(); ++i) {
    visit(*cast<User>(reached[i]));
    if (const auto *function = dyn_cast<Function>(reached[i]))
      for_each(instructions(function), visit);
  }
  ValueToValueMapTy copies;
  return CloneModule(
      *roots.front()->getParent(), copies,
      [&](const GlobalValue *value) { return reached.contains(value); });
}
