import functools
import os
import sys

import numpy as np
import pytest
from filelock import FileLock

from NNAPI.nnapi_trials import Trial
from ONNX.onnx_layers import Checker
from support import REPOSITORY, goldens, nnapi, tools
from support.runtime import Runtime


def pytest_addoption(parser):
    parser.addoption(
        "--sweep",
        type=int,
        default=1,
        metavar="SEEDS",
        help="run each op's differential test with this many seeds; above 1, tests that take a "
        "slice of their cases take them all",
    )
    parser.addoption(
        "--graphs", type=int, default=40, help="the number of random graphs in each format"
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


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--sweep")))
    if "graph_seed" in metafunc.fixturenames:
        metafunc.parametrize("graph_seed", range(metafunc.config.getoption("--graphs")))


@pytest.fixture(scope="session")
def is_sweep(request):
    return request.config.getoption("--sweep") > 1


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
def compiled(tmp_path_factory):
    """Compiles a model to a shared library, once for each list of options."""

    @functools.cache
    def compile_once(model, *options):
        return tools.compile_model(model, tmp_path_factory.mktemp("compiled") / "m.so", *options)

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
def site(made_once, installed):
    """Where pip has put the package nn_mlir, around the compiler that is already built."""

    def make(folder):
        offline = ["--no-build-isolation", "--no-deps", "--no-index"]
        settings = [f"cmake.define.NN_INSTALLED={installed}", "cmake.build-type=None"]
        settings = [f"--config-settings={setting}" for setting in settings]
        pip = [sys.executable, "-m", "pip", "install", "--target", folder]
        tools.command(*pip, *offline, *settings, REPOSITORY)

    return made_once("site", make)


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
    return nnapi.Library()


@pytest.fixture
def trial(library, kind, seed, request):
    """For one NNAPI operation on tensors of this kind. The test's name holds the seed."""
    return Trial(library, kind, np.random.default_rng(list(request.node.name.encode())))
