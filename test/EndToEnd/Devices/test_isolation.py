"""Pretrained models keep their goldens when a driver crashes, hangs or is wrong."""

import json
import shutil

import numpy as np
import pytest

from Models.test_goldens import checked_report, device_steps, moved_steps
from support import digits_example, tools

# What the report must say of each fault.
FAULTS = {
    "prepare": "injected",
    "launch": "injected",
    "error": "injected",
    "lost": "injected",
    "crash": "SIGSEGV",
    "hang": "deadline passed",
    "corrupt": "mismatch",
}


@pytest.fixture(params=["resnet8_f32", "kws_dscnn_int8", "vww_mobilenet_int8"])
def model(request, golden):
    return golden(request.param)


@pytest.fixture
def resnet(golden, compiled):
    model = golden("resnet8_f32")
    return model, compiled(model.path, *tools.SPLIT)


def report_of_a_hang(index, *arguments):
    """On a busy machine an earlier step may rightly time out first, so the limit grows."""
    for limit in 100, 1000, 10_000, 100_000:
        report = checked_report(*arguments, "--step-timeout-ms", limit)
        if not any("deadline passed" in step["cause"] for step in report["steps"][:index]):
            break
    return report


@pytest.mark.parametrize("transport", ["socket", "burst"])
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.long(unless=lambda model: model != "vww_mobilenet_int8")
def test_a_fault_at_each_isolated_step(model, compiled, fault, transport):
    split = compiled(model.path, *tools.SPLIT)
    isolated = ["--burst"] if transport == "burst" else []
    healthy = checked_report(model, split, *isolated)
    on_device = device_steps(healthy)
    for index in on_device:
        step = healthy["steps"][index]
        assert (step["ran_on"], step["transport"], step["checked"]) == ("npu", transport, True)

    for index in on_device:
        arguments = split, *isolated, "--fault", f"{fault}@{index}"
        if fault == "hang":
            report = report_of_a_hang(index, model, *arguments)
        else:
            report = checked_report(model, *arguments)
        if fault == "prepare":
            assert (report["fallback"], report["plan"]) == ("step", 1)
            assert FAULTS[fault] in report["cause"]
            continue
        assert FAULTS[fault] in report["steps"][index]["cause"]
        if fault not in ("lost", "crash", "hang"):
            assert (report["fallback"], moved_steps(report)) == ("step", [index])
        elif report["fallback"] == "model":
            assert moved_steps(report) == on_device
        else:
            assert report["fallback"] == "step"
            assert moved_steps(report) == on_device[on_device.index(index) :]


@pytest.mark.parametrize("fault", ["crash", "hang", "corrupt"])
def test_the_worst_faults_need_no_option(resnet, fault):
    step = device_steps(checked_report(*resnet))[-1]
    report = checked_report(*resnet, "--fault", f"{fault}@{step}")
    assert (report["fallback"], moved_steps(report)) == ("step", [step])
    assert FAULTS[fault] in report["steps"][step]["cause"]


def test_a_long_quantised_step_is_no_excuse(golden, tmp_path):
    model = golden("kws_dscnn_int8")
    described = json.loads(tools.SIM_CONV.read_text())
    described["devices"][0]["ops"] = ["*"]
    (tmp_path / "all.json").write_text(json.dumps(described))
    options = ["--devices", tmp_path / "all.json", "--policy", "per-op", "--fault", "corrupt@all"]
    assert checked_report(model, model.path, *options)["fallback"] == "step"
    with pytest.raises(tools.CommandError, match="the result check"):
        tools.run_model(model.path, model.inputs, *options, "--no-fallback")


def test_a_program_alone_in_a_folder_survives_them(tmp_path):
    flags = ["--header", tmp_path / "model.h", *tools.SPLIT]
    model = tools.compile_model(digits_example.MODEL, tmp_path / "model.o", *flags)
    (tmp_path / "main.c").write_text("""#include "held_out_digit.h"
        #include "model.h"
        #include <stdio.h>
        #include <stdlib.h>
        __attribute__((constructor)) static void greet(void) { puts("once"), fflush(stdout); }
        int main(int argc, char **argv) {
          nn_execution *execution;
          nn_step_report step = {.struct_size = sizeof step};
          float scores[10];
          if (nn_execution_for_model(&model_model, &execution) ||
              (argc > 1 && nn_execution_inject_fault(execution, atoi(argv[1]), 0)) ||
              model_run(execution, held_out_digit, scores) ||
              nn_execution_report_step(execution, 0, &step))
            return fputs(nn_last_error(), stderr), 1;
          printf("%s: %s\\n", step.ran_on, step.cause);
          for (int i = 0; i < 10; ++i)
            printf("%.9g ", scores[i]);
        }""")
    sources = f"-I{digits_example.FOLDER}", tmp_path / "main.c", model, "-Wl,--gc-sections"
    (tmp_path / "empty").mkdir()
    shutil.copy(tools.link_program(tmp_path / "main", *sources), tmp_path / "empty")
    for fault, *codes in [None], ["hang", 5], ["crash", 6], ["corrupt", 7]:
        output = tools.command("env", "-i", "-C", tmp_path / "empty", "./main", *codes)
        greeting, outcome, scores = output.splitlines()
        digits_example.check([np.array([scores.split()], np.float32)])
        assert (greeting, outcome[:3]) == ("once", "cpu" if fault else "npu")
        assert FAULTS.get(fault, "") in outcome


def test_a_program_may_opt_out(resnet):
    model, split = resnet
    report = checked_report(model, split, "--in-process", "--no-result-checks")
    steps = [report["steps"][index] for index in device_steps(report)]
    assert {(step["transport"], step["checked"]) for step in steps} == {("direct", False)}


def test_a_device_that_keeps_crashing_is_quarantined(resnet):
    report = checked_report(*resnet, "--fault", "crash@all", "--repeat", 4)
    assert report["fallback"] == "step"
    assert report["devices"][0]["quarantined"]


def test_a_second_process_finds_the_cache(resnet, tmp_path):
    for use in "stored", "hit":
        report = checked_report(*resnet, "--cache-dir", tmp_path / "cache")
        assert {report["steps"][index]["cache"] for index in device_steps(report)} == {use}


def test_the_device_file_sets_the_tolerance(golden, tmp_path):
    model = golden("kws_dscnn_int8")
    described = json.loads(tools.SIM_CONV.read_text())
    path = tmp_path / "devices.json"
    options = ["--devices", path, "--fault", "corrupt@all"]

    described["devices"][0]["tolerance"] = {"int8": {"absolute": 64}}
    path.write_text(json.dumps(described))
    run = tools.run_model(model.path, model.inputs, *options)
    assert run.report["fallback"] == "none"
    assert not np.array_equal(run.outputs[0], model.outputs[0])

    described["devices"][0]["tolerance"] = {"int8": {"absolute": -1}}
    path.write_text(json.dumps(described))
    with pytest.raises(tools.CommandError, match=r"int8\.absolute: must not be negative"):
        tools.run_model(model.path, model.inputs, *options)
