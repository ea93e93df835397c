"""The plain types on which each op is tested: those that LiteRT runs it on.

An op that is not listed takes only float32. Integers are left out where they mean nothing without
a scale.
"""

import itertools

import numpy as np

_SIGNED = "int8 int16 int32 int64"
_INTEGERS = f"{_SIGNED} uint8 uint16 uint32 uint64"
_ALL = f"float32 float16 float64 {_INTEGERS} bool complex64"

_OPS_BY_TYPES = {
    _ALL: """BATCH_TO_SPACE_ND BROADCAST_TO DILATE DYNAMIC_UPDATE_SLICE EXPAND_DIMS FILL MIRROR_PAD
        RESHAPE SELECT SELECT_V2 SLICE SPACE_TO_BATCH_ND SQUEEZE STABLEHLO_PAD STRIDED_SLICE TILE
        TRANSPOSE""",
    "float32 float16 float64 int8 int16 int32 int64 uint8 uint16 uint32 bool complex64": "CAST",
    "float32 float16 float64 int8 int32 int64 uint16 complex64": "BITCAST",
    "float32 complex64": "RANK SHAPE",
    f"float32 float16 float64 {_INTEGERS} bool": """STABLEHLO_ADD STABLEHLO_MAXIMUM
        STABLEHLO_MINIMUM STABLEHLO_MULTIPLY STABLEHLO_SCATTER""",
    f"float32 float64 {_SIGNED} uint8 bool": """REDUCE_WINDOW STABLEHLO_REDUCE_WINDOW
        STABLEHLO_GATHER""",
    f"float32 float16 {_SIGNED} uint8 bool": "CONCATENATION GATHER GATHER_ND PAD PADV2 REVERSE_V2",
    f"float32 float16 {_SIGNED} uint8": "MAXIMUM MINIMUM",
    f"float32 float16 {_SIGNED}": "NEG",
    f"float32 {_SIGNED} uint8 bool": "REDUCE_MAX REDUCE_MIN",
    f"float32 {_SIGNED} uint8": "MATRIX_DIAG MATRIX_SET_DIAG PACK SPLIT SPLIT_V TOPK_V2 UNIQUE",
    f"float32 {_SIGNED}": "FLOOR_MOD",
    "float32 float16 int16 int32 int64 uint32 complex64": "MUL",
    "float32 float16 int32 int64 bool": "EQUAL NOT_EQUAL",
    "float32 float16 int32 int64": "ADD GREATER GREATER_EQUAL LESS LESS_EQUAL",
    "float32 float16 int8 int16 int32 uint8 bool": "RESIZE_NEAREST_NEIGHBOR UNPACK",
    "float32 float16 float64": "ATAN2",
    "float32 float16": "FLOOR ROUND",
    "float32 float64 int32 int64": "BUCKETIZE",
    "float32 float64 int32": "SIGN",
    "float32 int8 int32 int64 uint8 bool": "ONE_HOT SCATTER_ND WHERE",
    "float32 int8 int32 int64 uint8": "DEPTH_TO_SPACE SPACE_TO_DEPTH SPARSE_TO_DENSE",
    "float32 int8 int32 uint8 bool": "ARG_MAX ARG_MIN",
    "float32 int8 int16 int32": "FLOOR_DIV",
    "float32 int8 int16 uint8": "MAX_POOL_2D",
    "float32 int8 int16": "AVERAGE_POOL_2D",
    "float32 int16 int32 int64 uint8": "REVERSE_SEQUENCE",
    "float32 int16 int32": "ABS",
    "float32 int32 int64": "CUMSUM EMBEDDING_LOOKUP MEAN RANGE REDUCE_PROD SUB SUM ZEROS_LIKE",
    "float32 int32": """ADD_N DIV POW SEGMENT_SUM SQUARED_DIFFERENCE UNSORTED_SEGMENT_MAX
        UNSORTED_SEGMENT_MIN UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_SUM""",
    f"{_INTEGERS} bool": "STABLEHLO_AND",
    "int8 int16 int32 uint8 uint16 uint32": "BITWISE_XOR RIGHT_SHIFT",
    "int8 int16 int32": "STABLEHLO_SHIFT_LEFT",
    "int32 int64": "BROADCAST_ARGS",
    "bool": "LOGICAL_AND LOGICAL_NOT LOGICAL_OR REDUCE_ALL REDUCE_ANY",
    "complex64": "COMPLEX_ABS IMAG REAL",
}
_TYPES = {op: types.split() for types, ops in _OPS_BY_TYPES.items() for op in ops.split()}


def types_of(op, count):
    """The type of each of an op's cases: `count` of float32 and one of each other."""
    names = _TYPES.get(op, ["float32"])
    if names[0] == "float32":
        names = ["float32"] * count + names[1:]
    return list(map(np.dtype, itertools.islice(itertools.cycle(names), max(count, len(names)))))
