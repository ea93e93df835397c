/* The portable graph: the payload of a step whose device has "payload": "graph"
 * in the device file. A custom op comes as an nn_custom_op instead.
 *
 * The payload begins with an nn_graph. Offsets count bytes from there, and both
 * are aligned to 8. Texts are null-terminated. The structs follow the rules at
 * the top of model_abi.h. Nothing branches or loops.
 *
 * Shapes are static, unless the device has "payload": "dynamic-graph". A step
 * with sizes that only a run can tell then has NN_GRAPH_DYNAMIC_VERSION. There,
 * a negative number `d` among a tensor's dims stands for the graph's size
 * `-1 - d`, and an attribute may be a list of sizes. A size may come out as 0.
 *
 * The version rises when an op changes its meaning or gains an attribute. New
 * ops may come without that, so refuse an op that you do not know.
 *
 * Each op has one result, whose shape is given. Images are [N, H, W, C].
 * `padding` is above, below, left and right, and pairs are height and width.
 * `activation` clamps the result: "none", "relu" to [0, inf], "relu1" to
 * [-1, 1] or "relu6" to [0, 6]. An op on quantised tensors means: dequantise,
 * compute, and quantise to the result's type. The result of a convolution or a
 * matmul may then also be float32, and on plain int16 it is int32. Inputs in []
 * may be missing.
 *
 *   conv2d(x, filter, [bias])   strides, dilations, padding, activation
 *       The filter is [O, KH, KW, C / groups], and the padding zeros.
 *   depthwise_conv2d(x, filter, [bias])   the same
 *       The filter is [1, KH, KW, C * M]. Output o reads input channel o / M.
 *   transpose_conv2d(x, filter, [bias])   strides, padding, activation
 *       Each pixel adds the filter, [O, KH, KW, C], to an image of
 *       (H - 1) * stride + KH rows. Padding is cut off, or added if negative.
 *   matmul(a, b, [bias])   transpose_rhs, activation
 *       [..., M, K] times [..., K, N], or [..., N, K] if transposed, plus [N].
 *       The leading dimensions broadcast.
 *   max_pool2d, avg_pool2d(x)   window, strides, padding, activation
 *       What lies in the padding does not count.
 *   add, sub, mul, div(a, b)   activation
 *   max, min(a, b), and prelu(a, b), which is a, or a * b where a is negative
 *       The inputs broadcast as in NumPy. Integers wrap around, before any
 *       activation, and their quotient rounds towards zero, or is 0 if b is.
 *   abs, neg, exp, log, sqrt, rsqrt, tanh, sigmoid, hard_swish(x)
 *   gelu(x)   approximate, for the tanh form
 *   clamp(x)   min, max
 *   softmax(x)   axis
 *   layer_norm(x, scale, bias)   epsilon; over the last axis
 *   reduce(x)   kind: "sum", "mean", "product", "max" or "min"; axes
 *       The axes stay, with size 1.
 *   copy(x), and reshape(x)   shape
 *   transpose(x)   permutation: for each axis of the result, that of x
 *   concat(x...)   axis
 *   slice(x)   starts, sizes, strides
 *   pad(x, [value])   mode, low, high
 *       "constant" (the value, or zero), "reflect", "symmetric", "edge" or
 *       "wrap", as in NumPy.
 *   quantize, dequantize(x) */
#ifndef NN_RUNTIME_GRAPH_H
#define NN_RUNTIME_GRAPH_H

#include "model_abi.h"

#define NN_GRAPH_MAGIC 0x4652474eU /* "NGRF" */
#define NN_GRAPH_VERSION 1
#define NN_GRAPH_DYNAMIC_VERSION 2

/* A further `source`: one node writes it, and only later nodes read it. */
#define NN_GRAPH_TEMPORARY 4

/* Nodes may also read a step's output, after the node that writes it. */
typedef nn_custom_tensor nn_graph_tensor;

typedef enum nn_graph_attribute_kind {
  NN_GRAPH_INTEGERS = 0, /* int64_t[count]; a flag is one, 0 or 1 */
  NN_GRAPH_REALS = 1,    /* double[count] */
  NN_GRAPH_WORD = 2,     /* a text of `count` bytes */
  NN_GRAPH_SIZES = 3     /* int64_t[count], indices into the graph's sizes */
} nn_graph_attribute_kind;

typedef struct nn_graph_attribute {
  uint32_t struct_size;
  uint32_t kind; /* nn_graph_attribute_kind */
  uint64_t count;
  uint64_t name_offset;
  uint64_t values_offset;
} nn_graph_attribute;

typedef struct nn_graph_node {
  uint32_t struct_size;
  uint32_t input_count;
  uint32_t output;            /* an index into the graph's tensors */
  uint32_t attribute_count;   /* all that its op has */
  uint64_t op_offset;         /* such as "nn.conv2d" */
  uint64_t name_offset;       /* for messages: "node 'conv1'"; may be empty */
  uint64_t inputs_offset;     /* uint32_t[input_count], indices likewise */
  uint64_t attributes_offset; /* nn_graph_attribute[attribute_count] */
} nn_graph_node;

/* From NN_GRAPH_SUM on, `a` and `b` are the indices of earlier sizes. */
typedef enum nn_graph_size_kind {
  NN_GRAPH_NUMBER = 0,     /* `a` itself */
  NN_GRAPH_INPUT_AXIS = 1, /* axis `b` of the step's input `a` */
  NN_GRAPH_SUM = 2,
  NN_GRAPH_PRODUCT = 3,
  NN_GRAPH_QUOTIENT = 4, /* rounded down, or 0 if `b` is */
  NN_GRAPH_MIN = 5,
  NN_GRAPH_MAX = 6,
  NN_GRAPH_BROADCAST = 7 /* `b` where `a` is 1, or else `a` */
} nn_graph_size_kind;

/* An integer that follows from the shapes of a run's inputs. */
typedef struct nn_graph_size {
  uint32_t struct_size;
  uint32_t kind; /* nn_graph_size_kind */
  int64_t a;
  int64_t b;
} nn_graph_size;

typedef struct nn_graph {
  uint32_t struct_size;
  uint32_t magic;
  uint32_t version;
  uint32_t flags; /* none yet */
  uint32_t tensor_count;
  uint32_t node_count;
  uint64_t tensors_offset; /* nn_graph_tensor[tensor_count] */
  uint64_t nodes_offset;   /* nn_graph_node[node_count], in an order to run */

  /* Only with NN_GRAPH_DYNAMIC_VERSION. */

  uint64_t size_count;
  uint64_t sizes_offset; /* nn_graph_size[size_count] */
} nn_graph;

#endif /* NN_RUNTIME_GRAPH_H */
