"""Steps on empty tensors have no code, so their payloads are the same."""

import json

import numpy as np

from support import tools

MODEL = """
!t = tensor<0x1xf32>
func.func @main(%x: !t, %y: !t) -> !t {
  %a = nn.add %x, %y : (!t, !t) -> !t
  %b = nn.sub %a, %y : (!t, !t) -> !t
  %c = nn.add %b, %b : (!t, !t) -> !t
  return %c : !t
}
"""


def test_steps_with_one_payload_keep_their_own_inputs(tmp_path):
    figures = {"float32": {"time": 0.1, "power": 0.1}}
    device = {"name": "npu", "driver": "sim", "performance": figures, "ops": ["nn.add"]}
    (devices := tmp_path / "devices.json").write_text(json.dumps({"devices": [device]}))
    (path := tmp_path / "m.mlir").write_text(MODEL)
    options = ["--devices", devices, "--policy=per-op", *tools.NATIVE]
    library = tools.compile_model(path, tmp_path / "m.so", *options)
    run = tools.run_model(library, [np.zeros([0, 1], np.float32)] * 2)
    assert [step["ran_on"] for step in run.report["steps"]] == ["npu", "cpu", "npu"]
    assert run.outputs[0].shape == (0, 1)
