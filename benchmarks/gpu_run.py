"""Checks and times the models that lie beside it in a kit, on each driver that finds a device.

Both sides of a timing start from inputs in the host's memory, and end with the result there.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

KIT = Path(__file__).parent
DRIVERS = ["cuda", "vulkan", "opencl"]
RUNS = 200


def run_library(library: Path, *options: str) -> float:
    """Gives the median in milliseconds, or raises RuntimeError."""
    folder = library.parent
    case = json.loads((folder / "case.json").read_text())
    inputs = [f"--input={folder}/input_{index}.npy" for index in range(case["inputs"])]
    with tempfile.TemporaryDirectory() as out:
        command = [str(KIT / "nn-run"), str(library), "--json", f"--output-dir={out}", *inputs]
        command += ["--no-fallback", "--no-result-checks", *options]
        try:
            process = subprocess.run(command, capture_output=True, text=True, timeout=120)
        except subprocess.TimeoutExpired as error:
            raise RuntimeError("it took over two minutes") from error
        if process.returncode != 0:
            raise RuntimeError(process.stderr.strip() or f"status {process.returncode}")
        for index, limits in enumerate(case["limits"]):
            part = tuple(slice(*ends) for ends in limits.get("ranges") or [])
            actual, wanted = (
                np.load(Path(place, f"output_{index}.npy"))[part].astype(np.float64)
                for place in (out, folder)
            )
            if actual.shape != wanted.shape:
                raise RuntimeError(f"output {index} has the shape {actual.shape}")
            if ".float16." in library.name:
                is_right = np.linalg.norm(actual - wanted) <= 0.01 * np.linalg.norm(wanted)
            else:
                is_right = np.allclose(actual, wanted, limits["rtol"], limits["atol"], True)
            if not is_right:
                raise RuntimeError(f"output {index} is off by {np.abs(actual - wanted).max():g}")
    return float(json.loads(process.stdout)["latency_ms"]["median"])


def time_pytorch(folder: Path, precision: str) -> float:
    """A CUDA graph of the same architecture, with cuDNN and without TF32."""
    import torch
    import torchvision
    import transformers
    from torch.fx.experimental.optimization import fuse

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.set_grad_enabled(False)
    dtype = getattr(torch, precision)
    if folder.name == "minilm_128":
        sizes = {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536}
        model = transformers.BertModel(transformers.BertConfig(**sizes), add_pooling_layer=False)
        given = torch.from_numpy(np.load(folder / "input_0.npy"))
    else:
        model = torchvision.models.get_model(folder.name).eval()
        # Exporters fold batch normalisations, so ours has none.
        model = fuse(model)
        given = torch.randn(1, 3, 224, 224, dtype=dtype)
    model, resident, graph = model.eval().to("cuda", dtype), given.cuda(), torch.cuda.CUDAGraph()

    def forward() -> Any:
        result = model(resident)
        return getattr(result, "last_hidden_state", result)

    for _ in range(3):
        forward()
    with torch.cuda.graph(graph):
        result = forward()
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        resident.copy_(given)
        graph.replay()
        result.cpu()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def check(driver: str, folders: list[Path]) -> int | None:
    """Gives the number of failures, or None if the driver finds no device."""
    failures = 0
    for folder in folders:
        try:
            run_library(folder / f"{driver}.float32.so", "--step-timeout-ms=60000")
        except RuntimeError as error:
            print(f"{driver}, {folder.name}: {error}")
            if re.search("is absent|has no device|cannot (start:|find the device)", str(error)):
                return None
            failures += 1
    print(f"{driver}: {len(folders) - failures} of {len(folders)} models are right")
    return failures


def race(drivers: list[str], folders: list[Path], runs: int) -> int:
    """Gives the number of failures."""
    failures = 0
    print("| Model | Runs on | Precision or tile | ms |\n|---|---|---|--:|")
    for folder in folders:
        for library in (each for name in drivers for each in sorted(folder.glob(f"{name}.*.so"))):
            try:
                outcome = f"{run_library(library, '--in-process', f'--repeat={runs}'):.3f}"
            except RuntimeError as error:
                outcome, failures = str(error), failures + 1
            print(f"| {folder.name} | {library.stem.replace('.', ' | ')} | {outcome} |")
        for precision in ("float32", "float16") * ("cuda" in drivers):
            try:
                outcome = f"{time_pytorch(folder, precision):.3f}"
            except (ImportError, RuntimeError) as error:
                outcome = str(error).partition("\n")[0]
            print(f"| {folder.name} | PyTorch's CUDA graph | {precision} | {outcome} |")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", metavar="NAME")
    parser.add_argument("--software", action="store_true", help="run without a GPU too, briefly")
    options = parser.parse_args()
    cases = {path.parent: json.loads(path.read_text()) for path in sorted(KIT.glob("*/case.json"))}
    if unknown := set(options.only or []) - {folder.name for folder in cases}:
        parser.error(f"the kit has no {', '.join(sorted(unknown))}")
    if (
        not options.software
        and not any(Path("/dev").glob("nvidiactl"))
        and not Path("/dev/dri").exists()
    ):
        parser.error("this machine has no GPU; --software runs on lavapipe and PoCL")
    folders = [folder for folder in cases if folder.name in (options.only or [folder.name])]
    results = {driver: check(driver, folders) for driver in DRIVERS}
    present = [driver for driver, failures in results.items() if failures is not None]
    timed = [folder for folder in folders if cases[folder]["is_timed"]]
    failures = race(present, timed, 1 if options.software else RUNS)
    sys.exit(int(not present or failures > 0 or any(results.values())))


if __name__ == "__main__":
    main()
