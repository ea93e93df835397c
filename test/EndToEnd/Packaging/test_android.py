"""Android's part of the runtime, built with this machine's C library in place of an NDK."""

import re
from pathlib import Path

import pytest

from Packaging.test_target_files import symbols
from support import cross, tools

pytestmark = pytest.mark.long

# The runtime's calls. Add one only if Bionic has it at API level 30.
BIONIC = set(Path(__file__).with_name("bionic_calls.txt").read_text().split())
# What glibc's headers and libstdc++ put in, where the NDK's put their own.
OF_HEADERS = re.compile(
    r"_Z|_Unwind_|_GLOBAL_|bcmp$|__(cxa_|gxx_|libc_|once_|dso_handle|errno_location|assert_fail"
    r"|environ|register_atfork|sched_cpucount|tls_get_addr|dynamic_cast)"
)


@pytest.fixture(scope="module")
def prefix(made_once):
    flags = ["-GNinja", "-DNN_PLATFORM=Android"]
    return made_once("android", lambda to: cross.install(to, flags)) / "prefix"


@pytest.mark.parametrize(
    "name", ["lib/libnnrt.a", "lib/libnn_neuralnetworks.so", "bin/libnn-driver-host.so"]
)
def test_no_call_is_glibcs_alone(name, prefix):
    flags = [] if name.endswith(".a") else ["-D"]
    needed = symbols(prefix / name, "-u", "--no-weak", *flags) - symbols(
        prefix / name, "--defined-only", *flags
    )
    calls = {symbol.split("@")[0] for symbol in needed}
    calls = {call for call in calls if not OF_HEADERS.match(call) and not call.endswith(":")}
    assert len(calls) > 30
    assert calls - BIONIC == set()


def test_nnapi_does_not_take_the_systems_name(prefix):
    text = tools.command("llvm-readobj-22", "--dynamic", prefix / "lib/libnn_neuralnetworks.so")
    assert "soname: [libnn_neuralnetworks.so]" in text
    assert "ANeuralNetworksModel_create" in tools.command(
        "llvm-nm-22", "-D", prefix / "lib/libnn_neuralnetworks.so"
    )


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--burst", ""), ("--fault=crash@0", "SIGSEGV"), ("--fault=hang@0", "deadline passed")],
)
def test_the_host_beside_the_program_isolates_a_driver(option, cause, prefix, golden, compiled):
    assert (prefix / "bin/libnn-driver-host.so").read_bytes() not in (
        prefix / "bin/nn-run"
    ).read_bytes()
    model = golden("resnet8_f32")
    run = tools.run_model(
        compiled(model.path, *tools.SPLIT), model.inputs, option, runner=[prefix / "bin/nn-run"]
    )
    model.check(run.outputs)
    step = run.report["steps"][0]
    assert step["ran_on"] == ("cpu" if cause else "npu")
    assert cause in step["cause"]
