// Every operation's operands, with a word for each: its kind, and then marks.
// `[` is a place where the list may end, and `|` begins another form.
//
// Kinds of one type:
//   i INT32   b BOOL   f FLOAT32   M MODEL
//   I int32   B bool8  E float32   U uint8   Z int8
//   G int8 and H int16, both symmetric   J int8 per channel   L uint16
// Kinds of several:
//   F float32 or float16   Q uint8 or int8   * any   A any tensor
//   N what LSH_PROJECTION hashes
// Kinds that follow the first T, whose type is one of the signature's `types`:
//   T the same type   S and the same quantisation   K what CAST can make of it
//   P the same type, at scale 1/256 from 0   D at scale 1/128 from -1
//   W a filter   C a bias   X boxes   Y anchors
//   r a real scalar   v a scalar like an element
// Marks:
//   a digit is the rank   ? may be omitted   + repeats to fill the list
//   ! must be known when compiling, as i and b must   ~ is best known then

#include "Signatures.h"

#include "nn/NNAPI/NeuralNetworks.h"

#include <array>

namespace nn::nnapi {

#define POOL "T4 i i i i i i [ b | T4 i i i i i i i i i [ b"
#define RNN_WEIGHTS " T2 T2 T1 T2 "
#define LSTM_WEIGHTS                                                           \
  " T2? T2 T2 T2 T2? T2 T2 T2 T1? T1? T1? T1? T1 T1 T1 T2? T1? "
#define LSTM_NORMS " T1? T1? T1? T1? "
#define LSTM_AUX_WEIGHTS " T2? T2? T2? T2? "

/// By code.
static constexpr std::array<Signature, ANEURALNETWORKS_REVERSE + 1> signatures{{
    {"ADD", "FQI", "T T i", "T", 4},
    {"AVERAGE_POOL_2D", "FQ", POOL, "S"},
    {"CONCATENATION", "FQ", "T+ i", "T", 4},
    {"CONV_2D", "FQ",
     "T4 W4 C1 i i i i [ b [ i i | T4 W4 C1 i i i i i i i [ b [ i i", "T"},
    {"DEPTHWISE_CONV_2D", "FQ",
     "T4 W4 C1 i i i i i [ b [ i i | T4 W4 C1 i i i i i i i i [ b [ i i", "T"},
    {"DEPTH_TO_SPACE", "FQ", "T4 i [ b", "S"},
    {"DEQUANTIZE", "QGJ", "T", "F", 4},
    {"EMBEDDING_LOOKUP", "FQI", "I1 T", "S"},
    {"FLOOR", "F", "T", "T", 4},
    {"FULLY_CONNECTED", "FQ", "T T2 C1 i", "T", 4},
    {"HASHTABLE_LOOKUP", "EIU", "I1 I1 T", "S U"},
    {"L2_NORMALIZATION", "FQ", "T [ i", "D", 4},
    {"L2_POOL_2D", "F", POOL, "T"},
    {"LOCAL_RESPONSE_NORMALIZATION", "F", "T i r r r [ i", "T", 4},
    {"LOGISTIC", "FQ", "T", "P", 4},
    {"LSH_PROJECTION", "F", "T2 N T1? i", "I"},
    {"LSTM", "F", "T2" LSTM_WEIGHTS "T2 T2 i r! r! [" LSTM_NORMS, "T T T T"},
    {"MAX_POOL_2D", "FQ", POOL, "S"},
    {"MUL", "FQI", "T T i", "T", 4},
    {"RELU", "FQ", "T", "S", 4},
    {"RELU1", "FQ", "T", "S", 4},
    {"RELU6", "FQ", "T", "S", 4},
    {"RESHAPE", "FQI", "T I1~", "S", 4},
    {"RESIZE_BILINEAR", "FQ", "T4 i~ i~ [ b [ b [ b | T4 r! r! [ b [ b [ b",
     "S"},
    {"RNN", "F", "T2" RNN_WEIGHTS "i", "T T"},
    {"SOFTMAX", "FQ", "T r [ i", "P", 4},
    {"SPACE_TO_DEPTH", "FQ", "T4 i [ b", "S"},
    {"SVDF", "F", "T2 T2 T2 T1? T2 i i", "T T"},
    {"TANH", "FQ", "T", "D", 4},
    {"BATCH_TO_SPACE_ND", "FQ", "T4 I1! [ b", "S"},
    {"DIV", "FI", "T T i", "T", 4},
    {"MEAN", "FQ", "T I1! i", "S", 4},
    {"PAD", "FQ", "T I2~", "S", 4},
    {"SPACE_TO_BATCH_ND", "FQ", "T4 I1! I2~ [ b", "S"},
    {"SQUEEZE", "FQ", "T I1!?", "S", 4},
    {"STRIDED_SLICE", "FQ", "T I1~ I1~ I1! i i i", "S", 4},
    {"SUB", "FQI", "T T i", "T", 4},
    {"TRANSPOSE", "FQ", "T I1!?", "S", 4},
    {"ABS", "FI", "T", "T"},
    {"ARGMAX", "FQI", "T i", "I"},
    {"ARGMIN", "FQI", "T i", "I"},
    {"AXIS_ALIGNED_BBOX_TRANSFORM", "FQ", "X2 T2 I1 X2", "X"},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", "F",
     "T3" LSTM_WEIGHTS LSTM_WEIGHTS
     "T2 T2 T2 T2 T3?" LSTM_AUX_WEIGHTS LSTM_AUX_WEIGHTS
     "i r! r! b b" LSTM_NORMS LSTM_NORMS,
     "T [ T | T T T T T [ T"},
    {"BIDIRECTIONAL_SEQUENCE_RNN", "F",
     "T3" RNN_WEIGHTS RNN_WEIGHTS "T3? T2? T2? i b b", "T [ T [ T [ T"},
    {"BOX_WITH_NMS_LIMIT", "FQ", "T2 X2 I1 r i i r r r", "S X I I"},
    {"CAST", "FQIBGHL", "T", "K"},
    {"CHANNEL_SHUFFLE", "FQ", "T i i", "S", 4},
    {"DETECTION_POSTPROCESSING", "F", "T3 T3 T2 r r r r b i i i r r b",
     "T T I I"},
    {"EQUAL", "FQIB", "T T", "B"},
    {"EXP", "F", "T", "T"},
    {"EXPAND_DIMS", "FQI", "T i", "S"},
    {"GATHER", "FQI", "T i I", "S"},
    {"GENERATE_PROPOSALS", "FQ", "T4 T4 Y2 X2 r r i i r r b", "S X I"},
    {"GREATER", "FQIB", "T T", "B"},
    {"GREATER_EQUAL", "FQIB", "T T", "B"},
    {"GROUPED_CONV_2D", "FQ",
     "T4 W4 C1 i i i i i b | T4 W4 C1 i i i i i i i i b", "T"},
    {"HEATMAP_MAX_KEYPOINT", "FQ", "T4 X2 b", "T X"},
    {"INSTANCE_NORMALIZATION", "F", "T4 r r r b", "T"},
    {"LESS", "FQIB", "T T", "B"},
    {"LESS_EQUAL", "FQIB", "T T", "B"},
    {"LOG", "F", "T", "T"},
    {"LOGICAL_AND", "B", "T T", "T"},
    {"LOGICAL_NOT", "B", "T", "T"},
    {"LOGICAL_OR", "B", "T T", "T"},
    {"LOG_SOFTMAX", "F", "T r i", "T"},
    {"MAXIMUM", "FQI", "T T", "T"},
    {"MINIMUM", "FQI", "T T", "T"},
    {"NEG", "FI", "T", "T"},
    {"NOT_EQUAL", "FQIB", "T T", "B"},
    {"PAD_V2", "FQ", "T I2~ v", "S", 4},
    {"POW", "F", "T T", "T"},
    {"PRELU", "FQ", "T T", "T"},
    {"QUANTIZE", "F", "T", "Q"},
    {"QUANTIZED_16BIT_LSTM", "U",
     "T2 U2 U2 U2 U2 U2 U2 U2 U2 I1 I1 I1 I1 H2 D2", "H S"},
    {"RANDOM_MULTINOMIAL", "F", "T2 i I1", "I"},
    {"REDUCE_ALL", "B", "T I1! b", "T", 4},
    {"REDUCE_ANY", "B", "T I1! b", "T", 4},
    {"REDUCE_MAX", "FQ", "T I1! b", "S", 4},
    {"REDUCE_MIN", "FQ", "T I1! b", "S", 4},
    {"REDUCE_PROD", "F", "T I1! b", "T", 4},
    {"REDUCE_SUM", "F", "T I1! b", "T", 4},
    {"ROI_ALIGN", "FQ", "T4 X2 I1 i i r r i i b", "T"},
    {"ROI_POOLING", "FQ", "T4 X2 I1 i i r r b", "S"},
    {"RSQRT", "FQ", "T", "T"},
    {"SELECT", "FQI", "B T T", "T"},
    {"SIN", "F", "T", "T"},
    {"SLICE", "FQI", "T I1 I1~", "S"},
    {"SPLIT", "FQI", "T i i", "S+"},
    {"SQRT", "F", "T", "T"},
    {"TILE", "FQI", "T I1~", "S"},
    {"TOPK_V2", "FQI", "T i~", "S I"},
    {"TRANSPOSE_CONV_2D", "FQ",
     "T4 W4 C1 I1! i i i i b | T4 W4 C1 i i i i i i i b", "T"},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", "F",
     "T3" LSTM_WEIGHTS "T2 T2 i r! r! b" LSTM_NORMS, "T [ T T"},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", "F", "T3" RNN_WEIGHTS "i i", "T [ T"},
    {"RESIZE_NEAREST_NEIGHBOR", "FQ", "T4 i~ i~ b [ b [ b | T4 r! r! b [ b [ b",
     "S"},
    {"QUANTIZED_LSTM", "Z",
     "T2 G2? G2 G2 G2 G2? G2 G2 G2 H1? H1? H1? I1? I1 I1 I1 G2? I1? T2 H2 "
     "H1? H1? H1? H1? f! f! f! f! f! f! i f!",
     "T H T"},
    {"IF", "", "B1 M M [ *+", "*+"},
    {"WHILE", "", "M M *+", "*+"},
    {"ELU", "F", "T r", "T"},
    {"HARD_SWISH", "FQ", "T", "T"},
    {"FILL", "FI", "I1~ v", "T"},
    {"RANK", "", "A", "i"},
    {"BATCH_MATMUL", "FZI", "T T b b", "T", 4},
    {"PACK", "FQI", "i T [ S+", "S"},
    {"MIRROR_PAD", "FQI", "T I2~ i", "S"},
    {"REVERSE", "FQI", "T I1!", "S", 8},
}};

const Signature *findSignature(int32_t type) {
  return uint32_t(type) < signatures.size() ? &signatures[type] : nullptr;
}

static constexpr uint32_t bit(int32_t type) { return 1U << type; }

static uint32_t getFixedTypes(char kind) {
  // By code. No operation takes a UINT32, and only `r` and `v` a FLOAT16.
  constexpr std::string_view singles = "fi EIUbH B JLGZM";
  constexpr uint32_t scalars =
      bit(ANEURALNETWORKS_FLOAT32) | bit(ANEURALNETWORKS_INT32) |
      bit(ANEURALNETWORKS_UINT32) | bit(ANEURALNETWORKS_BOOL) |
      bit(ANEURALNETWORKS_FLOAT16);
  switch (kind) {
  case 'F':
    return getFixedTypes('E') | bit(ANEURALNETWORKS_TENSOR_FLOAT16);
  case 'Q':
    return getFixedTypes('U') | getFixedTypes('Z');
  case 'N':
    return getFixedTypes('F') | getFixedTypes('I') | getFixedTypes('U');
  case '*':
    return bit(ANEURALNETWORKS_MODEL) - 1;
  case 'A':
    return getFixedTypes('*') & ~scalars;
  default:
    return bit(singles.find(kind));
  }
}

uint32_t getAllowedTypes(char kind, int32_t mainType) {
  uint32_t same = bit(mainType);
  auto isOneOf = [&](char types) { return (same & getFixedTypes(types)) != 0; };
  switch (kind) {
  case 'T':
  case 'S':
  case 'P':
  case 'D':
    return same;
  case 'K':
    return isOneOf('N') ? getFixedTypes('N') : same;
  case 'W':
    return isOneOf('Q') ? same | getFixedTypes('J') : same;
  case 'C':
    return isOneOf('Q') ? getFixedTypes('I') : same;
  case 'X':
    return isOneOf('Q') ? getFixedTypes('L') : same;
  case 'Y':
    return isOneOf('Q') ? getFixedTypes('H') : same;
  case 'r':
    return mainType == ANEURALNETWORKS_TENSOR_FLOAT16
               ? bit(ANEURALNETWORKS_FLOAT16)
               : getFixedTypes('f');
  case 'v':
    return getAllowedTypes(isOneOf('F') ? 'r' : 'i', mainType);
  default:
    return getFixedTypes(kind);
  }
}

} // namespace nn::nnapi
