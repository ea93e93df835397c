"""Android's conformance cases. A slice runs by default, and all of them with --all-nnapi-cases."""

import contextlib
import copy
import json
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

from NNAPI import nnapi_cases as cases
from support import nnapi
from support.runtime import FAULTS

SPEC_COUNT = 601


def read_pairs(name):
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [line.split(maxsplit=1) for line in lines if not line.startswith("#")]


SLICE = defaultdict(set)
for spec, name in read_pairs("nnapi_slice.txt"):
    SLICE[spec].add(name)
KNOWN_FAILURES = dict(read_pairs("nnapi_known_failures.txt"))


def pytest_generate_tests(metafunc):
    if "spec" in metafunc.fixturenames:
        runs_all = metafunc.config.getoption("--all-nnapi-cases")
        metafunc.parametrize("spec", cases.list_specs() if runs_all else list(SLICE))


@pytest.fixture(autouse=True)
def _needs_the_test_data(golden):
    pass


@pytest.fixture(scope="module")
def slice_cases():
    return [case for spec, names in SLICE.items() for case in cases.load(spec, names)]


@pytest.fixture(scope="module")
def valid_cases(slice_cases):
    return [case for case in slice_cases if not case.must_fail and case.name not in KNOWN_FAILURES]


@pytest.fixture
def sample(valid_cases, request):
    """This test's share of them."""
    one_in = 1 if request.config.getoption("--all-nnapi-cases") else 5
    return each_of(valid_cases[zlib.crc32(request.function.__name__.encode()) % one_in :: one_in])


def each_of(chosen):
    """A failed test's output ends with the name of its case."""
    assert len(chosen) >= 10
    for case in chosen:
        print(case.name)
        yield case


def test_cases(spec, library, tmp_path, request, capfd):
    """Each runs synchronously, asynchronously, in a burst, reused, and from the cache."""
    problems = []
    runs_all = request.config.getoption("--all-nnapi-cases")
    chosen = cases.load(spec, None if runs_all else SLICE[spec])
    assert chosen
    assert {case.name for case in chosen} >= SLICE.get(spec, set())
    for case in chosen:
        problem = None
        try:
            case.run_in_every_way(library, tmp_path)
            if case.must_fail:
                problem = "it is invalid, but ran"
        except nnapi.CallError as error:
            problem = None if case.must_fail else str(error)
        except AssertionError as error:
            problem = str(error)
        if (problem is not None) != (case.name in KNOWN_FAILURES):
            problems.append(f"{case.name}: {problem or 'it is a known failure, but passed'}")
    assert not problems, "\n".join(problems)
    assert "nn-compile died" not in capfd.readouterr().err


def test_with_output_shapes_left_unknown(sample, library):
    for case in sample:
        case.run_with_unknown_shapes(library)


def test_on_signed_bytes(valid_cases, library):
    for case in each_of(list(filter(None, map(cases.Case.as_signed, valid_cases)))):
        case.run(library.compilation(case.model(library)))


def damage(description, random):
    """Changes one parameter or size, or leaves one operand out."""
    operands = description["main"]["operands"]
    operand = operands[random.choice(random.choice(description["main"]["operations"])["inputs"])]
    if operand["type"] in ("INT32", "TENSOR_INT32", "BOOL") and operand["data"]:
        values = [0, 1] if operand["type"] == "BOOL" else [-(2**31), -3, -1, 0, 2, 7]
        operand["data"][random.integers(len(operand["data"]))] = random.choice(values)
    elif operand["lifetime"] == "SUBGRAPH_INPUT" and random.random() < 0.2:
        operand["data"] = []
    elif sizes := operand["dimensions"]:
        sizes[random.integers(len(sizes))] = int(random.integers(1, 4))
        operand["data"] = np.resize(operand.get("data", []), np.prod(sizes)).tolist()


def test_damaged_models_crash_nothing(sample, library, capfd, seed):
    for case in sample:
        random = np.random.default_rng([seed, *case.name.encode()])
        damage(description := copy.deepcopy(case.description), random)
        damaged = cases.Case(description | {"expect_failure": True})
        with contextlib.suppress(nnapi.CallError):
            damaged.run(library.compilation(damaged.model(library, hides_output_shapes=True)))
        assert "nn-compile died" not in capfd.readouterr().err, case.name


@pytest.fixture(scope="module")
def partitioned(tmp_path_factory):
    """A library with a device that wins every op that a device may run."""
    folder = tmp_path_factory.mktemp("partitioned")
    types = ["float32", "float16", "int32", "int16", "uint16", "int8", "uint8", "bool"]
    figures = {name: {"time": 0.5, "power": 0.5} for name in types}
    device = {"name": "npu", "driver": "sim", "performance": figures, "ops": ["*"]}
    (folder / "devices.json").write_text(json.dumps({"devices": [device]}))
    return nnapi.Library.for_devices(folder / "devices.json")


def test_partitioned_with_faults(sample, partitioned, tmp_path):
    for case in sample:
        model = case.model(partitioned)
        for fault in "none", "prepare", "launch", "error", "lost":
            compilation = partitioned.compilation(model, cache=tmp_path, finish=False)
            partitioned.call("nn_nnapi_inject_fault", compilation, FAULTS[fault])
            compilation.call("finish")
            execution = case.run(compilation)
            steps = nnapi.steps_of(execution)
            assert steps
            steps = [(device, ran_on) for device, ran_on in steps if ran_on]
            expected = {device for device, _ in steps} if fault == "none" else {"cpu"}
            assert {ran_on for _, ran_on in steps} == expected
            if fault == "none":
                uses_device = "npu" in dict(steps)
            assert (nnapi.fallback_of(execution) > 0) == (fault != "none" and uses_device)


def test_the_slice_covers_every_operation(slice_cases):
    assert len(cases.list_specs()) == SPEC_COUNT
    assert len(slice_cases) == sum(map(len, SLICE.values()))
    covered = {
        kind for case in slice_cases if not case.must_fail for kind in case.operation_types()
    }
    assert sorted(map(nnapi.to_code, covered)) == list(range(106))


def test_each_operation_refuses_other_operands(library, slice_cases, capfd):
    """A UINT32, which none takes, in each position, and then two operands too many."""
    fixed_count = set(nnapi.CODES) - {"IF", "WHILE", "SPLIT"}
    for case in slice_cases:
        if case.must_fail or len(case.graphs) > 1:
            continue
        model = library.model(case.main, finish=False)
        foreign = len(case.main["operands"])
        model.call("addOperand", nnapi.operand_type({"type": "UINT32", "dimensions": []}))
        for operation in case.main["operations"]:
            changes = [{"inputs": []}, {"outputs": []}]
            if operation["type"] in fixed_count:
                changes.append({"outputs": operation["outputs"] * 7})
            for side in "inputs", "outputs":
                kept = operation[side]
                changes += [
                    {side: [*kept[:i], foreign, *kept[i + 1 :]]} for i in range(len(kept) + 1)
                ]
            for change in changes:
                lists = nnapi.both_lists(operation | change)
                result = model.result("addOperation", nnapi.to_code(operation["type"]), *lists)
                assert result == "BAD_DATA", (case.name, change)
        # The refusals have left no trace.
        model.call("finish")
