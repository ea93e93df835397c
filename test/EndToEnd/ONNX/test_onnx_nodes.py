"""ONNX's own node tests. A slice runs by default, and all of them with --all-node-tests."""

import functools
import re

import onnx

from ONNX import onnx_node_cases as cases
from support import tools
from support.onnx_text import imported, refusal, save


def is_short_list(port):
    """Such as axes or a shape, whose length decides a rank."""
    tensor = port.type.tensor_type
    sizes = [axis.dim_value for axis in tensor.shape.dim]
    return tensor.elem_type == onnx.TensorProto.INT64 and len(sizes) == 1 and sizes[0] <= 8


def has_operands_to_fix(case):
    return len(case.model.graph.node) == 1 and len(case.model.graph.input) > 1


def pytest_generate_tests(metafunc):
    runs_all = metafunc.config.getoption("--all-node-tests")
    passing = [case for case in cases.all_cases() if case.name not in cases.known_failures()]

    def sample(chosen, one_in):
        return [case for case in chosen if runs_all or cases.is_sampled(case, one_in)]

    slices = {
        "case": cases.all_cases() if runs_all else cases.default_slice(),
        "dynamic_case": sample(passing, 34),
        "constant_case": sample(filter(has_operands_to_fix, passing), 13),
    }
    for name, chosen in slices.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, chosen, ids=lambda case: case.name)


@functools.cache
def check(name, listed_as, *options):
    """It must give its outputs, or else be refused for its listed reason. True if it ran."""
    case = cases.find(name)
    reason = cases.known_failures().get(listed_as)
    if reason is None:
        case.check(tools.compile_and_run(case.path, case.load("input"), *options).outputs)
    else:
        message = refusal(tools.compile_and_run, case.path, case.load("input"), *options)
        assert re.search(f"error: .*{re.escape(reason)}", message)
    return reason is None


def test_node(case):
    check(case.name, case.name)


def free_sizes(case):
    return [
        f"--input-shape={port.name}={'x'.join('?' * values.ndim)}"
        for port, values in zip(case.model.graph.input, case.load("input"), strict=True)
        if not is_short_list(port)
    ]


def test_node_with_dynamic_sizes(dynamic_case):
    check(dynamic_case.name, f"{dynamic_case.name} dynamic", *free_sizes(dynamic_case))


def test_node_with_constant_operands(constant_case, tmp_path):
    """Real models hold their axes, shapes and weights as constants, which take other paths."""
    data, *others = constant_case.load("input")
    model = onnx.load(constant_case.path)
    for port, values in zip(model.graph.input[1:], others, strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, port.name))
    onnx.save(model, tmp_path / "model.onnx")
    constant_case.check(tools.run_model(tmp_path / "model.onnx", [data]).outputs)


def spell_out_defaults(model):
    """As ONNX Runtime saves a model. A builder must read them on all of its paths."""
    versions = {opset.domain: opset.version for opset in model.opset_import}
    for node in model.graph.node:
        if onnx.defs.has(node.op_type, versions.get(node.domain, 0), node.domain):
            schema = onnx.defs.get_schema(node.op_type, versions[node.domain], node.domain)
            given = {attribute.name for attribute in node.attribute}
            defaults = (each.default_value for each in schema.attributes.values())
            node.attribute.extend(each for each in defaults if each.name not in {"", *given})
    return model


def test_each_op_takes_its_defaults(tmp_path):
    for case in cases.one_for_each_op():
        imported(save(spell_out_defaults(onnx.load(case.path)), tmp_path))


def test_97_percent_pass(request):
    """Of all cases, or of a fixed sample. One whose stored output is wrong does not pass."""
    runs_all = request.config.getoption("--all-node-tests")
    # The sample is part of test_node's slice, so they share their runs.
    chosen = [case.name for case in cases.all_cases() if runs_all or cases.is_sampled(case)]
    passes = sum(check(name, name) and name not in cases.CORRECTIONS for name in chosen)
    assert len(cases.all_cases()) > 1900
    assert passes >= 0.97 * len(chosen)


def test_listed_cases_exist():
    listed = {name.removesuffix(" dynamic") for name in cases.known_failures()}
    assert listed | set(cases.CORRECTIONS) <= {case.name for case in cases.all_cases()}
