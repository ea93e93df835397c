"""LLVM IR for the x86 intrinsics that a machine may lack, after Intel's manual."""

import re
from pathlib import Path

AMX = Path(__file__).with_name("amx.c")
DECLARATION = re.compile(
    r"^declare (<\d+ x \w+>) @llvm\.(x86\.avx512[\w.]*)\((.*)\).*$", re.MULTILINE
)


def define_product(result, parameters):
    """Multiplies the last two operands, and adds neighbouring products into each lane."""
    lanes, number = re.fullmatch(r"<(\d+) x (\w+)>", result).groups()
    lanes, count = int(lanes), int(parameters[-1].split()[0][1:])
    is_float, is_saturating = number == "float", number == "i16"
    wide = f"<{count} x {'float' if is_float else 'i32'}>"
    sums, depth = f"<{lanes} x {'float' if is_float else 'i32'}>", count // lanes
    extend = "fpext" if is_float else "sext"
    lines = [
        f"%a = {'zext' if 'i8' in parameters[-1] else extend} {parameters[-2]} %x to {wide}",
        f"%b = {extend} {parameters[-1]} %y to {wide}",
        f"%p = {'f' * is_float}mul {wide} %a, %b",
        f"%s0 = freeze {sums} {'%sum' if len(parameters) == 3 else 'zeroinitializer'}",
    ]
    for part in range(depth):
        picks = ", ".join(f"i32 {depth * lane + part}" for lane in range(lanes))
        lines.append(
            f"%t{part} = shufflevector {wide} %p, {wide} poison, <{lanes} x i32> <{picks}>"
        )
        lines.append(f"%s{part + 1} = {'f' * is_float}add {sums} %s{part}, %t{part}")
    if is_saturating:
        lines.append(f"%low = call {sums} @llvm.smax({sums} %s{depth}, {sums} splat (i32 -32768))")
        lines.append(f"%both = call {sums} @llvm.smin({sums} %low, {sums} splat (i32 32767))")
        lines.append(f"%result = trunc {sums} %both to {result}")
    else:
        lines.append(f"%result = freeze {sums} %s{depth}")
    return lines


def define_byte_shuffle():
    """AVX2's instruction, on each half."""
    half, whole = "<32 x i8>", "<64 x i8>"

    def count(first, end):
        return f"<{end - first} x i32> <{', '.join(f'i32 {i}' for i in range(first, end))}>"

    lines = []
    for first in 0, 32:
        for name in "xy":
            picks = count(first, first + 32)
            lines.append(f"%{name}{first} = shufflevector {whole} %{name}, {whole} poison, {picks}")
        lines.append(
            f"%r{first} = call {half} @llvm.x86.avx2.pshuf.b({half} %x{first}, {half} %y{first})"
        )
    return [*lines, f"%result = shufflevector {half} %r0, {half} %r32, {count(0, 64)}"]


def define(declaration):
    result, name, parameters = declaration[1], declaration[2], declaration[3].split(", ")
    body = define_byte_shuffle() if "pshuf" in name else define_product(result, parameters)
    names = ["%sum", "%x", "%y"][-len(parameters) :]
    listed = ", ".join(map(" ".join, zip(parameters, names, strict=True)))
    return "\n".join(
        [f"define internal {result} @{name}({listed}) {{", *body, f"ret {result} %result", "}"]
    )


def replace_intrinsics(text):
    text = DECLARATION.sub(define, text).replace("@llvm.x86.avx512", "@x86.avx512")
    text = re.sub(r"@llvm\.x86\.(ldtile|tile|tdp)", r"@amx_\1", text)
    return text.replace(" immarg", "")
