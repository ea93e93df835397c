"""How a loaded model runs."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from ._runtime import FAULTS, ArgumentError, Compilation

StrPath = str | os.PathLike[str]

# In the order of nn_mode.
_MODES = ("cpu-only", "fallback", "no-fallback")
_ALL_DEVICE_STEPS = 2**32 - 1


class RunOptions(TypedDict, total=False):
    """The keywords of `load`, which `compile` takes too. Times are in seconds."""

    threads: int
    mode: Literal["fallback", "no-fallback", "cpu-only"]
    fixed_plan: bool
    isolate: bool
    drivers: Mapping[str, StrPath]
    cache_dir: StrPath
    cache_limit: int
    result_checks: bool
    checked_share: float
    step_timeout: float
    loop_timeout: float
    faults: Sequence[str]


def check_options(options: RunOptions) -> None:
    if unknown := options.keys() - RunOptions.__optional_keys__:
        raise TypeError(f"there is no option {min(unknown)!r}")
    if options.get("mode", "fallback") not in _MODES:
        raise ArgumentError(f"mode must be one of {_MODES}, not {options['mode']!r}")
    numbers = {
        "threads": options.get("threads", 0),
        "step_timeout": options.get("step_timeout", 0),
        "loop_timeout": options.get("loop_timeout", 0),
    }
    for name, number in numbers.items():
        if not 0 <= number < 2**31:
            raise ArgumentError(f"{name} must be from 0 to {2**31 - 1}, not {number}")
    if not 0 <= options.get("cache_limit", 0) < 2**64:
        raise ArgumentError(f"cache_limit must be a count of bytes, not {options['cache_limit']}")


def _parse_fault(text: str) -> tuple[int, int]:
    kind, _, step = text.partition("@")
    if kind not in FAULTS or not (step == "all" or (step.isdecimal() and len(step) < 10)):
        raise ArgumentError(f"a fault is KIND@STEP, such as 'error@0' or 'lost@all', not {text!r}")
    return FAULTS[kind], _ALL_DEVICE_STEPS if step == "all" else int(step)


def configure(compilation: Compilation, options: RunOptions) -> None:
    compilation.set_mode(_MODES.index(options.get("mode", "fallback")))
    compilation.set_threads(options.get("threads", 0))
    if options.get("fixed_plan", False):
        compilation.fix_plan()
    if not options.get("isolate", True):
        compilation.disable_isolation()
    for name, library in options.get("drivers", {}).items():
        compilation.set_driver_library(name.encode(), bytes(Path(library).absolute()))
    if "cache_dir" in options:
        compilation.set_cache_directory(os.fsencode(options["cache_dir"]))
    if "cache_limit" in options:
        compilation.set_cache_limit(options["cache_limit"])
    if not options.get("result_checks", True):
        compilation.disable_result_checks()
    elif "checked_share" in options:
        compilation.set_result_checks(options["checked_share"])
    if "step_timeout" in options:
        compilation.set_step_timeout(round(options["step_timeout"] * 1e9))
    for fault in options.get("faults", ()):
        compilation.inject_fault(*_parse_fault(fault))
