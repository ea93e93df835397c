"""Seeded random graphs give the answers of ONNX Runtime and LiteRT (see random_graphs/)."""

import pytest

from Graphs.random_graphs import FORMATS
from support import tools


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_random_graph(kind, graph_seed, tmp_path):
    graph = FORMATS[kind](graph_seed)
    print(graph)
    path, options = graph.save(tmp_path)
    options += ["--cpu", graph.choice(["native", "native", "x86-64"])]
    if graph.chance(0.3):
        options += graph.split_across_sim(tmp_path)
    library = tools.compile_model(path, tmp_path / "model.so", *options)
    for run in 0, 1:
        result = tools.run_model(library, [each.runs[run][0] for each in graph.inputs])
        graph.check(run, result.outputs)
        assert result.report["fallback"] == "none"


@pytest.mark.long
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("kind", FORMATS)
def test_a_random_graph_on_arm(kind, graph_seed, arm_runner, tmp_path):
    graph = FORMATS[kind](graph_seed)
    print(graph)
    path, options = graph.save(tmp_path)
    cpu = graph.choice(["cortex-a53", "neoverse-n1", "neoverse-v1"])
    options += ["--target=aarch64-linux-gnu", "--cpu", cpu]
    library = tools.compile_model(path, tmp_path / "model.so", *options)
    for run in 0, 1:
        inputs = [each.runs[run][0] for each in graph.inputs]
        graph.check(run, tools.run_model(library, inputs, runner=arm_runner).outputs)
