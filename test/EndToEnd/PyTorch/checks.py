"""Runs in the Python that has PyTorch. Usage: checks.py FUNCTION [ARGUMENT]"""

import copy
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import torch
from architectures import TRANSFORMERS

import nn_mlir

torch.manual_seed(0)


def assert_close(actual, expected):
    """Seeded weights may give tiny outputs, so errors count against the largest."""
    expected = expected.detach().numpy()
    assert np.isfinite(expected).all()
    assert expected.std() > 0
    actual = actual.detach().numpy() if torch.is_tensor(actual) else actual
    np.testing.assert_allclose(actual, expected, 0, 1e-4 * np.abs(expected).max(), strict=True)


def fails(kind, text, function):
    try:
        function()
    except kind as error:
        message = str(error)
    else:
        raise AssertionError("it did not fail")
    assert text in message, message


def from_timm(name):
    import timm

    module = timm.create_model(name)
    shape = (1, *module.pretrained_cfg["input_size"])
    with torch.no_grad():
        # Blocks begin with scales of zero, or nearly, which would hide what they compute.
        for key, weights in module.named_parameters():
            if weights.ndim == 1 and not key.endswith("bias"):
                weights.uniform_(0.5, 1)
        for part in module.modules():
            if isinstance(part, torch.nn.modules.batchnorm._BatchNorm):
                part.momentum = None
        module(torch.randn(4, *shape[1:]))
    model = nn_mlir.compile(module.eval(), torch.zeros(shape), cpu="native")
    image = torch.randn(shape)
    assert_close(model.run(image)[0], module(image))


def from_transformers(name):
    import transformers

    config = transformers.AutoConfig.for_model(name, **TRANSFORMERS[name])
    module = transformers.AutoModel.from_config(config).eval()

    def make_inputs(batch, length):
        ids = torch.randint(3, 500, (batch, length))
        mask = torch.ones_like(ids)
        mask[-1, -2:] = 0
        extra = {"decoder_input_ids": ids.flip(1)} if config.is_encoder_decoder else {}
        return {"input_ids": ids, "attention_mask": mask, **extra}

    examples = make_inputs(2, 16)
    shapes = {key: dict.fromkeys((0, 1), torch.export.Dim.DYNAMIC) for key in examples}
    model = nn_mlir.compile(module, examples, dynamic_shapes=shapes, cpu="native")
    for inputs in make_inputs(3, 21), make_inputs(1, 7):
        for actual, expected in zip(model.run(**inputs), module(**inputs).values(), strict=True):
            assert_close(actual, expected)


def small():
    nn = torch.nn
    return nn.Sequential(nn.Linear(8, 16), nn.BatchNorm1d(16), nn.Dropout(), nn.Linear(16, 3))


def modules():
    module, x = small(), torch.randn(5, 8, requires_grad=True)
    shapes = ({0: "batch"},)
    model = nn_mlir.compile(module, (torch.zeros(2, 8),), dynamic_shapes=shapes)
    assert module.training
    assert (model.inputs[0].shape, model.inputs[0].dim_names[0]) == ((None, 8), "batch")
    assert_close(model.run(x)[0], module.eval()(x))
    model.run_into([place := torch.empty(5, 3)], x.T.contiguous().T)
    assert_close(place, module(x))

    nn_mlir.compile(copy.deepcopy(module), (torch.zeros(2, 8),), dynamic_shapes=shapes)
    assert len(os.listdir(os.environ["NN_MODEL_CACHE"])) == 1

    class Branching(torch.nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    fails(nn_mlir.ArgumentError, "example_inputs", lambda: nn_mlir.compile(module))
    fails(nn_mlir.CompileError, "data-dependent", lambda: nn_mlir.compile(Branching(), x))
    fails(nn_mlir.ArgumentError, "NumPy type", lambda: model.run(x.bfloat16()))


def programs(tools):
    module, x = small().eval(), torch.randn(5, 8)
    shapes = ({0: torch.export.Dim("batch")},)
    program = torch.export.export(module, (torch.zeros(2, 8),), dynamic_shapes=shapes)
    torch.export.save(program, "model.pt2")
    for source in program, "model.pt2":
        assert_close(nn_mlir.compile(source).run(x)[0], module(x))
    assert nn_mlir.verify("model.pt2", x)

    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = [f"{tools}/nn-compile", "model.pt2", "-o", "model.so"]
    subprocess.run(command, check=True, env=os.environ | {"PATH": path})
    assert_close(nn_mlir.load("model.so").run(x)[0], module(x))

    torch.save(module, "checkpoint.pt")
    fails(nn_mlir.CompileError, "checkpoint", lambda: nn_mlir.compile("checkpoint.pt"))
    os.rename("model.pt2", "disguised.onnx")
    fails(
        nn_mlir.CompileError, "may run code", lambda: nn_mlir.compile("disguised.onnx", cache=False)
    )


def backend():
    runs, run = [], nn_mlir.Model.run
    nn_mlir.Model.run = lambda model, *inputs: runs.append(model) or run(model, *inputs)
    module, other = small().eval(), small().eval()
    fast = torch.compile(module, backend="nn_mlir", options={"cpu": "native"})

    def check(compiled, plain, batch, versions):
        x, count = torch.randn(batch, 8), len(runs)
        assert_close(compiled(x), plain(x))
        assert (len(runs), len(set(runs))) == (count + 1, versions)

    for batch, versions in (4, 1), (4, 1), (6, 2), (9, 2):
        check(fast, module, batch, versions)
    module.load_state_dict(small().state_dict())
    check(fast, module, 7, 3)
    module[0].weight.data[1, 1] += 2
    check(fast, module, 7, 4)
    check(torch.compile(other, backend="nn_mlir", options={"cpu": "native"}), other, 7, 5)
    options = {"cpu": "native", "frozen": True}
    check(torch.compile(other, backend="nn_mlir", options=options), other, 7, 6)
    fails(RuntimeError, "no gradients", lambda: fast(torch.randn(7, 8)).sum().backward())

    def broken(x, scale):
        y = x.reshape(x.shape[0] * 2, -1).sin() * scale
        return y.cos() + y.shape[0] if y.sum() > 0 else -y

    with torch.inference_mode():
        fast = torch.compile(broken, backend="nn_mlir", dynamic=True)
        for rows, scale in (3, 2), (5, -3):
            x, count = torch.rand(rows, 8), len(runs)
            assert_close(fast(x, scale), broken(x, scale))
            assert len(runs) == count + 2

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        x = torch.ones(3)
        assert torch.compile(lambda x: x.add_(1) * 2, backend="nn_mlir")(x).tolist() == [4] * 3
    assert x.tolist() == [2] * 3
    assert any("stays in PyTorch" in str(each.message) for each in caught)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
