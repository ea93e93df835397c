"""Several files or signatures in one object, with one copy of the weights and of the state."""

import pickle

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from support import decoder, onnx_text, tools
from support.decoder import STATE, expect, make_inputs
from support.onnx_text import floats
from support.tflite_writer import Model, schema
from TFLite.op_cases.structure import handle

PROGRAM = """#include "lm.h"
#include <stdio.h>
#define OK(call) if (call) return fputs(nn_last_error(), stderr), 1
int main(void) {
  const char *names[] = LM_STEP_INPUT_0_DIM_NAMES;
  int64_t ids[] = {3, 4}, one[] = {1, 1}, two[] = {1, 2}, length;
  uint8_t visible[] = {1, 1};
  float logits[50];
  uint32_t index;
  const nn_model *step;
  nn_execution *e, *copy;
  OK(nn_model_find_entry(&lm_model, LM_STEP_ENTRY, &step));
  OK(nn_model_find_input(step, "visible", &index));
  OK(nn_execution_for_model(&lm_model, &e) || nn_execution_for_model(step, &copy));
  OK(lm_run(e, ids, one, visible, one, logits, sizeof logits) || nn_execution_copy_state(copy, e));
  OK(lm_step_run(copy, ids + 1, one, visible, two, logits, sizeof logits));
  OK(nn_execution_state_length(copy, &length));
  printf("%s %u %d %.9g\\n", names[1], index, (int)length, logits[7]);
  nn_model_find_output(step, "scores", &index);
  puts(nn_last_error());
}"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("entries")
    return {
        "start": decoder.write(folder / "a", has_past=False),
        "step": decoder.write(folder / "b"),
    }


def test_one_entry_starts_the_cache_that_another_extends(nn, files):
    model = nn.compile(files, cpu="native", state=STATE)
    assert (model.entries, model.entry) == (("start", "step"), "start")
    for text in [5, 6, 7, 8], [9, 1]:
        model.run(*make_inputs(text[:-1], 0))
        (logits,) = model["step"].run(*make_inputs(text[-1:], len(text) - 1))
        np.testing.assert_allclose(logits, expect(files["step"], text)[:, -1:], 1e-4, 2e-5)
    assert pickle.loads(pickle.dumps(model["step"])).entry == "step"
    with pytest.raises(nn.ArgumentError, match="no entry 'stop'"):
        model["stop"]


def test_from_c(files, tmp_path):
    sources = [f"{name}={path}" for name, path in files.items()]
    options = "--name=lm", "--header", tmp_path / "lm.h", *tools.NATIVE, *decoder.FLAGS
    model = tools.compile_model(sources[0], tmp_path / "lm.o", sources[1], *options)
    (tmp_path / "main.c").write_text(PROGRAM)
    printed, error = tools.command(
        tools.link_program(tmp_path / "main", tmp_path / "main.c", model)
    ).splitlines()
    *facts, logit = printed.split()
    assert facts == ["fresh", "1", "2"]
    assert float(logit) == pytest.approx(expect(files["step"], [3, 4])[0, 1, 7], 1e-4)
    assert error == "the model has no output 'scores'; it has 'logits'"


def test_equal_weights_are_stored_once_and_options_find_their_entry(tmp_path):
    paths = []
    for name, op in ("rising", "Relu"), ("falling", "Neg"):
        text = (
            f"g (float[N, 512] {name}) => (float[N, 512] y) {{ p = MatMul({name}, w) y = {op}(p) }}"
        )
        paths.append(
            onnx_text.write(text, tmp_path, w=floats(512, 512) / 64).rename(
                tmp_path / f"{name}.onnx"
            )
        )
    options = paths[1], "--input-shape=falling=2x512", *tools.SPLIT
    library = tools.compile_model(paths[0], tmp_path / "m.so", *options)
    assert library.stat().st_size < 1.1 * paths[0].stat().st_size
    for path in paths:
        run = tools.run_model(library, [floats(2, 512)], "--entry", path.stem)
        onnx_text.assert_same(run.outputs, onnx_text.run_reference(path, [floats(2, 512)]))
        assert len(run.report["steps"]) == 1
    for arguments, message in [
        (["nn-run", library, "--entry=level"], "no entry 'level'; it has 'rising' 'falling'"),
        (["nn-compile", *paths, "--input-shape=x=1", "--info"], "no entry has an input 'x'"),
        (
            ["nn-compile", paths[0], paths[0], "-o", tmp_path / "m.o"],
            "two entries are named 'rising'",
        ),
    ]:
        assert message in onnx_text.refusal(tools.tool, *arguments)


def test_each_entry_numbers_its_own_steps(files, tmp_path):
    devices = tmp_path / "devices.json"
    devices.write_text(tools.SIM_CONV.read_text().replace("nn.conv2d", "nn.matmul"))
    options = f"step={files['step']}", *decoder.FLAGS, "--devices", devices, "--policy=per-op"
    library = tools.compile_model(f"start={files['start']}", tmp_path / "m.so", *options)
    run = tools.run_model(library, make_inputs([3], 0), "--entry=step", "--fault=error@all")
    causes = [bool(step.get("cause")) for step in run.report["steps"]]
    assert causes == [step["device"] == "npu" for step in run.report["steps"]]
    np.testing.assert_allclose(run.outputs[0], expect(files["step"], [3]), 1e-4, 2e-5)


def test_a_files_signatures_share_its_variables(nn, tmp_path):
    model = Model()
    model.table.signatureDefs = []
    for key in "store", "add", "train":
        graph = model.add_graph(key)
        x, variable = graph.input([2], name=f"{key}_x"), handle(graph, "total")
        if key == "store":
            graph.add_op("ASSIGN_VARIABLE", [variable, x], [])
            y = graph.op("NEG", [x])
        elif key == "add":
            y = graph.op(
                "ADD", [x, graph.op("READ_VARIABLE", [variable], result=graph.tensor([2]))]
            )
        else:
            y = graph.op("NEG", [graph.op("NEG", [x], result=graph.tensor([2], np.int32))])
            graph.table.operators[-1].inputs = [graph.tensor([2]).index]
        graph.output(y)
        ports = [schema.TensorMapT("x", x.index)], [schema.TensorMapT("y", y.index)]
        model.table.signatureDefs.append(schema.SignatureDefT(*ports, key, graph.index))
    path = model.save(tmp_path / "model.tflite")
    ours, theirs = nn.compile(path, cpu="native"), Interpreter(str(path))
    assert ours.entries == ("store", "add")
    for key, x in zip(["store", "add", "add", "store", "add"], floats(5, 2), strict=True):
        np.testing.assert_array_equal(
            ours[key].run(x)[0], theirs.get_signature_runner(key)(x=x)["y"]
        )
    assert nn.compile(path, cpu="native", signature="add").entries == ("add",)
