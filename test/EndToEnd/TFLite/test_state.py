"""A model's state carries over between runs as LiteRT's does, whatever befalls a device."""

import json

import numpy as np
import pytest

from support import litert, tools
from support.goldens import assert_close
from support.runtime import Execution
from support.tflite_writer import schema
from TFLite.op_cases import GENERATORS, recurrent, write_cases
from TFLite.op_cases.cases import Cases
from TFLite.op_cases.structure import handle, initialise

LSTMS = ["LSTM", "UNIDIRECTIONAL_SEQUENCE_LSTM"]
RECURRENT = [
    op for op, (function, _) in GENERATORS.items() if function.__module__ == recurrent.__name__
]
FORMS = [
    *((op, form) for op in RECURRENT for form in ("float", "hybrid")),
    *((op, "integer") for op in [*LSTMS, "SVDF"]),
]


def check(actual, expected, descriptions, form="float"):
    """By the rules that give the pretrained models their tolerances."""
    for ours, theirs, description in zip(actual, expected, descriptions, strict=True):
        peak = np.abs(theirs.astype(float)).max()
        atol = {"float": max(5e-5 * peak, 1e-6), "hybrid": peak / 128, "integer": 2}[form]
        assert_close(ours, theirs, atol, 1e-4, description)


def shuffled(cases, inputs):
    generator = np.random.default_rng(cases.getrandbits(64))
    return [generator.permuted(values) for values in inputs]


@pytest.mark.parametrize(("op", "form"), FORMS)
def test_recurrent_op_over_several_runs(op, form, seed, runtime, tmp_path):
    cases = Cases(op, f"{form} {seed}", tmp_path / "model.tflite")
    generate, count = GENERATORS[op]
    for _ in range(count):
        generate(cases, form)
    session = litert.Session(cases.model.save(cases.path))
    runs = [shuffled(cases, cases.inputs) for _ in range(3)]
    expected = [session.run(inputs) for inputs in runs]
    library = tools.compile_model(cases.path, tmp_path / "model.so", "--cpu", "native")
    execution = Execution(runtime, library)
    for inputs, outputs in zip(runs, expected, strict=True):
        check(execution.run(inputs), outputs, cases.descriptions, form)


def split_by(folder, *ops):
    description = json.loads(tools.SIM_CONV.read_text())
    description["devices"][0]["ops"] = ops
    (folder / "devices.json").write_text(json.dumps(description))
    return "--devices", folder / "devices.json", "--policy", "per-op"


@pytest.mark.parametrize("name", ["mnist_lstm_f32", "mnist_lstm_int8"])
def test_pretrained_lstm_with_its_products_on_a_device(name, golden, tmp_path):
    model = golden(name)
    split = split_by(tmp_path, "nn.matmul")
    library = tools.compile_model(model.path, tmp_path / "model.so", "--cpu", "native", *split)
    for flags, rung in ([], "none"), (["--cpu-only"], "none"), (["--fault", "error@all"], "step"):
        run = tools.run_model(library, model.inputs, *flags)
        model.check(run.outputs)
        assert run.report["fallback"] == rung


@pytest.mark.parametrize("op", ["RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", "MULTINOMIAL"])
def test_random_numbers_go_on_from_run_to_run(op, seed, runtime, tmp_path):
    cases = write_cases(op, seed, tmp_path / "model.tflite")
    session = litert.Session(cases.path)
    expected = [session.run(cases.inputs) for _ in range(3)]
    library = tools.compile_model(cases.path, tmp_path / "model.so", "--cpu", "native")
    execution = Execution(runtime, library)
    for outputs in expected:
        check(execution.run(cases.inputs), outputs, cases.descriptions)


def test_random_ops_without_seeds_differ(tmp_path):
    cases = Cases("RANDOM_UNIFORM", 0, tmp_path / "model.tflite")
    for _ in range(2):
        cases.add([np.array([1000], np.int32)], schema.RandomOptionsT())
    outputs = tools.run_model(cases.model.save(cases.path), []).outputs
    assert abs(np.corrcoef(outputs)[0, 1]) < 0.1


class Stateful:
    """An RNN, whose result is summed in a resource variable. A device takes some of the ops."""

    def __init__(self, folder):
        self.cases = cases = Cases("RNN", 0, folder / "model.tflite")
        graph, shape = cases.graph, [1, 6]
        initialise(cases.model, graph, total=cases.values(shape))
        memory = graph.tensor(shape)
        memory.table.isVariable = True
        x = cases.input(shape)
        kept = graph.op("SIN", [x])
        weights = [cases.values([6, 6], -0.5, 0.5) for _ in range(2)]
        options = schema.RNNOptionsT(schema.ActivationFunctionType.TANH)
        y = graph.op("RNN", [kept, *weights, cases.values([6]), memory], options)
        total = graph.op("READ_VARIABLE", [handle(graph, "total")], result=graph.tensor(shape))
        total = graph.op("ADD", [total, graph.op("ADD", [y, kept])])
        graph.add_op("ASSIGN_VARIABLE", [handle(graph, "total"), total], [])
        graph.output(y, graph.op("SIN", [graph.op("NEG", [total])]))
        cases.model.save(cases.path)

        split = split_by(folder, "nn.sin", "nn.add", "nn.matmul")
        self.library = tools.compile_model(cases.path, folder / "model.so", *split)
        steps = tools.run_model(self.library, []).report["steps"]
        on_device = [step["index"] for step in steps if step["device"] != "cpu"]
        self.faults = [(kind, step) for kind in ("launch", "error", "lost") for step in on_device]

        session = litert.Session(cases.path)
        self.inputs = [[cases.values(shape)] for _ in range(20)]
        self.outputs = [session.run(inputs) for inputs in self.inputs]

    def check_run(self, execution, index, fault=None):
        outputs = execution.run(self.inputs[index], fault)
        check(outputs, self.outputs[index], [f"run {index} with fault {fault}"] * 2)


@pytest.fixture(scope="module")
def stateful(tmp_path_factory):
    return Stateful(tmp_path_factory.mktemp("stateful"))


@pytest.mark.parametrize("checks", [True, False])
def test_twenty_runs_with_faults_in_some(stateful, runtime, checks):
    execution = Execution(runtime, stateful.library, checks=checks)
    faults = dict(zip(range(1, 20, 2), stateful.faults, strict=False))
    assert len(faults) == len(stateful.faults)
    rungs = set()
    for index in range(20):
        stateful.check_run(execution, index, faults.get(index))
        assert (execution.rung() == "none") == (index not in faults)
        rungs.add(execution.rung())
    # Checks leave the device with no tensor to lose.
    assert rungs == ({"none", "step"} if checks else {"none", "step", "model"})


def test_a_failed_run_leaves_the_state_unchanged(stateful, runtime):
    execution = Execution(runtime, stateful.library, fallback=False)
    for index, fault in enumerate(stateful.faults):
        with pytest.raises(RuntimeError, match="injected"):
            execution.run(stateful.inputs[-1], fault)
        stateful.check_run(execution, index)


def test_reset_and_a_second_execution_start_afresh(stateful, runtime):
    first, second = (Execution(runtime, stateful.library) for _ in range(2))
    for index in range(3):
        stateful.check_run(first, index)
    first.reset_state()
    for index in range(3):
        stateful.check_run(first, index)
        stateful.check_run(second, index)


def test_repeat_in_nn_run_advances_the_state(stateful):
    session = litert.Session(stateful.cases.path)
    expected = [session.run(stateful.inputs[0]) for _ in range(3)][-1]
    run = tools.run_model(stateful.library, stateful.inputs[0], "--repeat", 3)
    check(run.outputs, expected, ["the third run"] * 2)
