#include "Tolerances.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace nn;

/// A wider bound from the device file stays.
static void widen(DeviceOp device, StringRef kind, StringRef bound) {
  NamedAttrList options(device.getOptions());
  std::string key = ("nn.tolerance.float32." + kind).str();
  double own = 0, least = 0;
  if (auto text = dyn_cast_if_present<StringAttr>(options.get(key)))
    llvm::to_float(text.getValue(), own);
  llvm::to_float(bound, least);
  if (own < least)
    options.set(key, StringAttr::get(device.getContext(), bound));
  device.setOptionsAttr(options.getDictionary(device.getContext()));
}

void nn::widenTolerance(DeviceOp device, StringRef precision) {
  if (precision == "float32")
    return;
  widen(device, "absolute", "1e-3");
  widen(device, "relative", precision == "float16" ? "1e-2" : "5e-2");
}
