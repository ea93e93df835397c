// RUN: nn-opt %s --nn-partition=devices=%root/test/Devices/Inputs/custom-device.json --verify-diagnostics

!t = tensor<4xi32>
func.func @main(%x: !t) -> !t {
  // expected-error @+1 {{custom op 'Other' is not supported: it has no CPU version, and no device claims it (see docs/devices.md); dsp does not take it with name "Other"; npu does not take it}}
  %0 = nn.custom "Other" (%x) : (!t) -> !t
  // expected-error @+1 {{dsp has no figure for int32}}
  %1 = nn.custom "Split" (%0) : (!t) -> !t
  // expected-error @+1 {{it is a compiled Edge TPU program, which no CPU can run; use the model from before edgetpu_compiler}}
  %2 = nn.custom "edgetpu-custom-op" (%1) : (!t) -> !t
  return %2 : !t
}
