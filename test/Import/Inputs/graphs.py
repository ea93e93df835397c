"""The notation of the importers' tests. Each expression at the top of a file is one model.

Add(f32[2, 3], f32[None])   Inputs, in order. None is a dynamic size, and f32[()] a scalar.
Add(f32([1, 2]), f32[2](5)) Constants: these elements, and a shape filled with one.
Tile(x, [2, 1])             A bare list or number is a constant, and None an omitted input.
i8.quantized(0.5, 3)[2]     A scale and a zero point. `.variable()` marks a TFLite variable.
Elu(x, alpha=2.0)           Attributes. TFLite's are a last argument: AddOptions(...).
TopK(x, [1], results=2)[1]  The number of results, or their types, and one of them.
ms.Gelu(x, opset=1)         ONNX's domains `ms`, `ml` and `preview`, and its opset.
lambda x=f32[2]: Neg(x)     A subgraph. It, or a model, may give a tuple.
x = f32[2]                  A name for later models.
"""

import ast
import math
import struct
from types import FunctionType

# The formats of `struct`.
PACKING = {"f16": "e", "f32": "f", "f64": "d", "i1": "?", "c64": "q"}
PACKING |= {"i8": "b", "i16": "h", "i32": "i", "i64": "q"}
PACKING |= {"u8": "B", "u16": "H", "u32": "I", "u64": "Q", "symmetric": "b"}


class Type:
    def __init__(self, name, scale=None, zero_point=0):
        self.name, self.scale, self.zero_point = name, scale, zero_point

    def quantized(self, scale, zero_point=0):
        return Type(self.name, scale, zero_point)

    def __getitem__(self, shape):
        return Tensor(self, list(shape) if isinstance(shape, tuple) else [shape])

    def __call__(self, values):
        shape, elements = [], [values]
        while elements and isinstance(elements[0], list):
            shape.append(len(elements[0]))
            elements = [element for row in elements for element in row]
        return Tensor(self, shape, elements)


class Tensor:
    def __init__(self, element, shape=None, values=None, node=None):
        self.element, self.shape, self.values, self.node = element, shape, values, node
        self.is_variable = self.is_omitted = False

    def __call__(self, filler):
        return Tensor(self.element, self.shape, [filler] * math.prod(self.shape))

    def variable(self):
        self.is_variable = True
        return self

    def omitted(self):
        self.is_omitted = True
        return self

    def is_input(self):
        return self.values is None and not (self.node or self.is_variable or self.is_omitted)

    def pack(self):
        return struct.pack(f"<{len(self.values)}{PACKING[self.element.name]}", *self.values)


class Node:
    """Without `results`, it has one, with the elements of its first tensor."""

    def __init__(self, op, domain, arguments, attributes):
        self.op, self.domain, self.arguments, self.attributes = op, domain, arguments, attributes
        self.opset = attributes.pop("opset", None)
        results = attributes.pop("results", 1)
        if isinstance(results, int):
            tensors = [each for each in arguments if isinstance(each, Tensor)]
            results = [tensors[0].element if tensors else Type("f32")] * results
        self.results = [
            Tensor(each, node=self)
            if isinstance(each, Type)
            else Tensor(each.element, each.shape, node=self)
            for each in (results if isinstance(results, list) else [results])
        ]


class Domain:
    def __init__(self, name):
        self.name = name

    def __getattr__(self, op):
        def build(*arguments, **attributes):
            results = Node(op, self.name, list(arguments), attributes).results
            return results[0] if len(results) == 1 else tuple(results)

        return build


def as_tensor(argument, integers):
    """`integers` names the type of bare integers."""
    if argument is None or isinstance(argument, Tensor | FunctionType):
        return argument
    constant = Type(integers)(argument)
    for kind, name in (bool, "i1"), (float, "f32"):
        if any(isinstance(value, kind) for value in constant.values):
            constant.element = Type(name)
    return constant


def call(subgraph):
    """Its parameters and its results."""
    return list(subgraph.__defaults__ or []), as_list(subgraph())


def as_list(results):
    return list(results) if isinstance(results, tuple) else [results]


def read_models(path):
    """The results of each model. Every unknown name is an op."""
    names = {name: Type(name) for name in PACKING}
    names |= {"inf": math.inf, "nan": math.nan}
    names |= {"ms": Domain("com.microsoft"), "ml": Domain("ai.onnx.ml")}
    names |= {"preview": Domain("ai.onnx.preview")}
    with open(path) as file:
        tree = ast.parse(file.read(), path)
    for each in ast.walk(tree):
        if isinstance(each, ast.Name) and each.id[0].isupper():
            names[each.id] = getattr(Domain(""), each.id)
    for statement in tree.body:
        if isinstance(statement, ast.Expr):
            yield as_list(eval(compile(ast.Expression(statement.value), path, "eval"), names))
        else:
            exec(compile(ast.Module([statement], []), path, "exec"), names)
