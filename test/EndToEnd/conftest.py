import functools
import hashlib
import importlib
import inspect
import os
import sys
import traceback

import numpy as np
import pytest
from filelock import FileLock

from NNAPI.nnapi_trials import Trial
from ONNX.onnx_layers import Checker
from support import (
    REPOSITORY,
    cortex_m,
    cross,
    fork_server,
    goldens,
    nnapi,
    packages,
    tools,
    webassembly,
)
from support.runtime import Runtime

WHOLE_SUITES = "all_node_tests", "all_gpu_tests", "all_nnapi_cases"


def pytest_addoption(parser):
    parser.addoption(
        "--long",
        action="store_true",
        help="run every case of which the default is a slice, as the --all options do for theirs",
    )
    parser.addoption(
        "--sweep",
        type=int,
        default=1,
        metavar="SEEDS",
        help="run each op's differential test with this many seeds; above 1, tests that take a "
        "slice of their cases take them all",
    )
    parser.addoption(
        "--graphs",
        type=int,
        help="the number of random graphs in each format: 20, or 100 with --long",
    )
    parser.addoption(
        "--large",
        action="store_true",
        help="also compile a model with over 2 GB of weights, which takes 8 GB of memory",
    )
    parser.addoption(
        "--all-node-tests",
        action="store_true",
        help="run all of the onnx package's node tests, not a slice",
    )
    parser.addoption(
        "--all-gpu-tests", action="store_true", help="run all models and ops on GPUs, not a slice"
    )
    parser.addoption(
        "--all-nnapi-cases",
        action="store_true",
        help="run all of Android's conformance cases, not a slice",
    )


def pytest_configure(config):
    config.addinivalue_line(
        "markers",
        "long(unless=, option=): but for the cases whose parameters make `unless` true, the test "
        "needs that option if it names one, or else --long or a --sweep",
    )
    if config.option.long:
        vars(config.option).update(dict.fromkeys(WHOLE_SUITES, True))


def takes_every_case(config):
    return config.option.long or config.option.sweep > 1


def is_left_out(item, mark):
    if option := mark.kwargs.get("option"):
        if item.config.getoption(option):
            return False
    elif takes_every_case(item.config):
        return False
    unless = mark.kwargs.get("unless", lambda: False)
    return not unless(
        *(item.callspec.params[name] for name in inspect.signature(unless).parameters)
    )


def pytest_collection_modifyitems(config, items):
    left_out = {
        item for item in items for mark in item.iter_markers("long") if is_left_out(item, mark)
    }
    config.hook.pytest_deselected(items=list(left_out))
    items[:] = [item for item in items if item not in left_out]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    try:
        return (yield)
    except FileNotFoundError as error:
        is_program = "subprocess" in traceback.extract_tb(error.__traceback__)[-1].filename
        if is_program and "/" not in error.filename:
            packages.need_debians(error.filename)
        raise


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--sweep")))
    if "graph_seed" in metafunc.fixturenames:
        metafunc.parametrize(
            "graph_seed",
            range(metafunc.config.option.graphs or (100 if metafunc.config.option.long else 20)),
        )


@pytest.fixture(scope="session", autouse=True)
def _own_cache_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NN_MODEL_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def _fork_servers(tmp_path_factory, _own_cache_folder):
    library = fork_server.build_library(tmp_path_factory.mktemp("fork_server"))
    for name in "nn-compile", "nn-opt", "nn-translate":
        if (program := tools.BUILD / "bin" / name).exists():
            tools.servers[name] = fork_server.ForkServer(program, library)
    yield
    while tools.servers:
        tools.servers.popitem()[1].close()


@pytest.fixture(scope="session")
def is_long(request):
    return takes_every_case(request.config)


@pytest.fixture(scope="session")
def all_gpu_tests(request):
    return request.config.getoption("--all-gpu-tests")


@pytest.fixture(scope="session")
def golden():
    """Finds a pretrained model by name."""
    if not goldens.MANIFEST.exists():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(goldens.MISSING_DATA)
    return functools.cache(goldens.GoldenModel)


@pytest.fixture(scope="session")
def compiled(made_once):
    """Compiles a model to a shared library, once for each list of options."""

    def compile_once(model, *options):
        def make(folder):
            folder.mkdir(exist_ok=True)
            tools.compile_model(model, folder / "m.so", *options)

        key = hashlib.sha256(repr([*map(str, (model, *options))]).encode()).hexdigest()
        return made_once(f"compiled-{key[:16]}", make) / "m.so"

    return compile_once


@pytest.fixture(scope="session")
def made_once(tmp_path_factory, worker_id):
    """Gives the folder of that name, which the first worker to ask fills with `make(folder)`."""
    base = tmp_path_factory.getbasetemp()
    base = base if worker_id == "master" else base.parent

    def get(name, make):
        folder, mark = base / name, base / f"{name}.done"
        with FileLock(base / f"{name}.lock"):
            if not mark.exists():
                make(folder)
                mark.touch()
        return folder

    return get


@pytest.fixture(scope="session")
def installed(made_once):
    return made_once(
        "installé ici", lambda to: tools.command("cmake", "--install", tools.BUILD, "--prefix", to)
    )


@pytest.fixture(scope="session")
def arm_prefix(made_once):
    return made_once("aarch64", cross.install) / "prefix"


@pytest.fixture(scope="session")
def arm_runner(arm_prefix):
    """The command of nn-run on an AArch64 CPU that has every instruction set."""
    return [*cross.QEMU, arm_prefix / "bin/nn-run"]


@pytest.fixture(scope="session")
def armv7_prefix(made_once):
    return made_once("armv7", lambda folder: cross.install(folder, cross.ARMV7)) / "prefix"


@pytest.fixture(scope="session")
def wasm_prefix(made_once):
    return made_once("wasm", webassembly.install) / "prefix"


@pytest.fixture(scope="session")
def cortex_m_prefix(made_once):
    """Gives the runtime for a core."""

    def get(cpu):
        toolchain = cortex_m.use_toolchain(cpu)
        return made_once(cpu, lambda folder: cross.install(folder, toolchain)) / "prefix"

    return get


@pytest.fixture(scope="session")
def site(made_once, installed):
    """Where pip has put the package nn_mlir, around the compiler that is already built."""

    def make(folder):
        offline = ["--no-build-isolation", "--no-deps", "--no-index"]
        settings = [f"cmake.define.NN_INSTALLED={installed}", "cmake.build-type=None"]
        if packages.IS_FROM_CONDA:
            settings.append(f"cmake.toolchain-file={REPOSITORY}/cmake/Conda.cmake")
            settings.append(f"cmake.define.NN_CONDA={REPOSITORY}/build/conda")
        settings.append(f"build-dir={folder}-build")
        settings = [f"--config-settings={setting}" for setting in settings]
        pip = [sys.executable, "-m", "pip", "install", "--target", folder]
        tools.command(*tools.with_ccache(folder.parent), *pip, *offline, *settings, REPOSITORY)

    return made_once("site", make)


@pytest.fixture(scope="session")
def nn(site):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        return importlib.import_module("nn_mlir")


@pytest.fixture(scope="session")
def runtime(tmp_path_factory):
    """The C API, with a guard page after every buffer."""
    return Runtime(tmp_path_factory.mktemp("runtime"), guard_pages=True)


@pytest.fixture
def layers(tmp_path, runtime, seed):
    return Checker(tmp_path, runtime, seed)


@pytest.fixture(scope="session")
def library():
    """libneuralnetworks.so, with only its CPU devices."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NN_DEVICES", "none")
        (library := nnapi.Library()).devices()
    return library


@pytest.fixture
def trial(library, kind, seed, request):
    """For one NNAPI operation on tensors of this kind. The test's name holds the seed."""
    return Trial(library, kind, np.random.default_rng(list(request.node.name.encode())))
