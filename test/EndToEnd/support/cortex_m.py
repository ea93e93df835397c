"""Links models into firmware, and runs it on QEMU's boards."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from support import REPOSITORY, Array, cross, tools

EXAMPLE = REPOSITORY / "examples/cortex-m"
BOARDS = {"cortex-m4": "mps2-an386", "cortex-m55": "mps3-an547"}
# Where each board has 4 MB of RAM.
LARGE_RAM = {"cortex-m4": "0x20000000", "cortex-m55": "0x21000000"}


def use_toolchain(cpu: str) -> list[tools.Argument]:
    return [*cross.use_toolchain("thumbv7em-none-eabihf"), f"-DNN_CPU={cpu}"]


def boot(firmware: Path, cpu: str) -> str:
    """Gives what it prints."""
    console = ["-chardev", "stdio,id=console", "-semihosting-config", "enable=on,chardev=console"]
    board = ["-machine", BOARDS[cpu], "-display", "none", "-monitor", "none", "-serial", "none"]
    return tools.command("qemu-system-arm", *board, *console, "-kernel", firmware)


def link(
    folder: Path, cpu: str, prefix: Path, *sources: tools.Argument, is_large: bool = False
) -> Path:
    """With the example's board, which has 128 kB of RAM. It also writes firmware.map."""
    script = (EXAMPLE / "board.ld").read_text()
    if is_large:
        script = script.replace("0x20000000, LENGTH = 128K", f"{LARGE_RAM[cpu]}, LENGTH = 4M")
        # The emulator loads it there.
        script = script.replace(" *(.rodata*)", "").replace("*(.data*)", "*(.data*) *(.rodata*)")
        script = script.replace(" AT > FLASH", "")
    (folder / "board.ld").write_text(script)
    tools.command(
        "arm-none-eabi-gcc",
        *(f"-mcpu={cpu}", "-mfloat-abi=hard", "-Os", "-Wall", "-Wextra", "-Werror"),
        *(f"-I{each}" for each in (folder, EXAMPLE, prefix / "include")),
        *(*sources, EXAMPLE / "board.c", prefix / "lib/libnnrt.a", "-lm"),
        *("-nostartfiles", f"-T{folder}/board.ld", f"-Wl,--gc-sections,-Map={folder}/firmware.map"),
        *("-o", folder / "firmware"),
    )
    return folder / "firmware"


def compile_model(model: Path, folder: Path, cpu: str, *options: tools.Argument) -> Path:
    target: list[tools.Argument] = [
        "--target=thumbv7em-none-eabihf",
        "--cpu",
        cpu,
        "--header",
        folder / "model.h",
    ]
    return tools.compile_model(model, folder / "model.o", *target, *options)


def run(
    model: Path, inputs: Sequence[Array], folder: Path, cpu: str, prefix: Path, is_large: bool
) -> list[Array]:
    """Inputs and outputs lie in RAM, as a sensor's would."""
    code = compile_model(model, folder, cpu)
    header = (folder / "model.h").read_text()
    outputs = re.findall(r"/\* output_\d+: (\w+) (\[.*\]) \*/", header)
    lines = ['#include "board.h"', '#include "model.h"']
    for index, values in enumerate(inputs):
        data = ",".join(map(str, values.tobytes()))
        lines.append(f"static _Alignas(8) char input_{index}[] = {{{data}}};")
    for index in range(len(outputs)):
        lines.append(f"static _Alignas(8) char output_{index}[MODEL_OUTPUT_{index}_BYTES];")
    for role, count in ("input", len(inputs)), ("output", len(outputs)):
        ports = "".join(f"X({index}, {role}_{index})" for index in range(count))
        lines.append(f"#define FOR_EACH_{role.upper()}(X) {ports}")
    (folder / "ports.h").write_text("\n".join(lines) + "\n")
    main = Path(__file__).with_name("firmware.c")
    printed = boot(link(folder, cpu, prefix, main, code, is_large=is_large), cpu).splitlines()
    return [
        np.frombuffer(bytes.fromhex(line), dtype).reshape([*map(int, re.findall(r"\d+", shape))])
        for line, (dtype, shape) in zip(printed, outputs, strict=True)
    ]
