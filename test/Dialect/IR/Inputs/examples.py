"""Turns the example of each op in the dialect's reference into a module of its own."""

import re
import sys
import textwrap

TENSOR = r"tensor<(?:[^<>]|<[^<>]*>)*>"


def wrap(example):
    """In a function that takes the values which the example does not define."""
    if re.match(r"nn\.(device|region) ", example):
        return example
    defined = re.findall(r"%\w+(?=(?:, %\w+)* =|:)", example)
    free = [name for name in dict.fromkeys(re.findall(r"%\w+", example)) if name not in defined]
    first_use = example.index(free[0]) if free else 0
    types = re.findall(TENSOR, example[first_use:])
    arguments = ", ".join(f"{name}: {kind}" for name, kind in zip(free, types, strict=False))
    return f"func.func @example({arguments}) {{\n{example}\nreturn\n}}"


sections = re.findall(r"(?ms)^### `(nn\.\w+)`(.*?)(?=^##+ )", sys.stdin.read())
for op, text in sections:
    example = textwrap.dedent(re.findall(r"(?s)```mlir\n(.*?)```", text)[0])
    assert re.search(rf"{op}\b", example), f"the example of {op} does not show it"
    print(wrap(example), "// -----", sep="\n")
