"""Each imported op gives LiteRT's answer, over seeded shapes and options (see op_cases/)."""

import re

import pytest

from support import REPOSITORY, tools
from support.tflite_writer import Model, schema
from TFLite.op_cases import GENERATORS, write_cases


def test_every_supported_op_has_cases():
    manual = (REPOSITORY / "docs/ops-tflite.md").read_text()
    assert set(re.findall(r"^\| `(\w+)` \|", manual, re.MULTILINE)) == set(GENERATORS)


def test_every_other_builtin_is_refused_with_its_reason(tmp_path):
    others = {name for name in vars(schema.BuiltinOperator) if name.isupper()}
    others -= {*GENERATORS, "CUSTOM"}
    model = Model()
    graph = model.add_graph()
    x = graph.input([1])
    graph.output(*(graph.op(name, [x]) for name in sorted(others)))
    with pytest.raises(tools.CommandError) as refusal:
        tools.compile_model(model.save(tmp_path / "model.tflite"), tmp_path / "model.o")
    reasons = dict(re.findall(r": (\w+) is not supported: (.+)", refusal.value.stderr))
    assert set(reasons) == others
    assert {name for name, reason in reasons.items() if "holds a place" in reason} == {
        "CALL",
        "CONCAT_EMBEDDINGS",
        "DELEGATE",
        "PLACEHOLDER_FOR_GREATER_OP_CODES",
    }


# The two have vectors of different widths, and so different remainders.
@pytest.mark.parametrize("cpu", ["native", "x86-64"])
@pytest.mark.parametrize("op", sorted(GENERATORS))
@pytest.mark.long(unless=lambda cpu: cpu == "native")
def test_op_matches_litert(op, cpu, seed, tmp_path):
    cases = write_cases(op, f"{cpu} {seed}", tmp_path / "model.tflite")
    library = tools.compile_model(cases.path, tmp_path / "model.so", "--cpu", cpu)
    cases.check(tools.run_model(library, cases.inputs).outputs, cases.expected_outputs())
