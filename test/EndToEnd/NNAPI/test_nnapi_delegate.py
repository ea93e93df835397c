"""A client that we did not write: TFLite's NNAPI delegate, in a process of its own."""

import subprocess
import sys

import pytest

from support import goldens, nnapi, tflite_delegate, tools

RUNS = 2


@pytest.mark.parametrize(
    ("name", "devices"),
    [
        ("mobilenet_v2_uint8", ""),
        ("resnet8_f32", ""),
        ("vww_mobilenet_int8", ""),
        ("resnet8_f32", tools.SIM_CONV),
    ],
    ids=["mobilenet_v2_uint8", "resnet8_f32", "vww_mobilenet_int8", "partitioned"],
)
def test_the_delegate_runs_the_whole_model(golden, name, devices):
    assert tflite_delegate.LIBRARY.exists(), "scripts/test.sh installs it"
    environment = tflite_delegate.environment() | {"NN_DEVICES": str(devices or "none")}
    command = [sys.executable, __file__, name]
    process = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
    assert "libneuralnetworks:" not in process.stderr
    compiled, computations, operations = map(int, process.stdout.split())
    assert (compiled, computations) == (1, RUNS)
    # The delegate may add operations that convert, but has left none to TFLite.
    assert operations >= RUNS * sum(golden(name).entry["ops"].values())


if __name__ == "__main__":
    model = goldens.GoldenModel(sys.argv[1])
    interpreter = tflite_delegate.Interpreter(model.path)
    for _ in range(RUNS):
        model.check(interpreter.run(model.inputs, model.outputs))
    interpreter.close()
    print(*map(nnapi.Library().count, ["compiled", "computations", "operations"]))
