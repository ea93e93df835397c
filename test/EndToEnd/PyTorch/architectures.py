"""The architectures that are held to PyTorch, which docs/pytorch.md lists."""

TIMM = [
    "resnet18",
    "resnext26ts",
    "densenet121",
    "mobilenetv3_small_100",
    "efficientnet_b0",
    "regnety_002",
    "convnext_atto",
    "mobilevit_xxs",
    "vit_tiny_patch16_224",
    "swin_tiny_patch4_window7_224",
    "levit_128s",
    "poolformer_s12",
]

_TEXT = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 500}
_ENCODER = {**_TEXT, "intermediate_size": 128}
_DECODER = {**_ENCODER, "num_key_value_heads": 2, "use_cache": False}

# By model type, with settings that make it small. Their batches and lengths are dynamic.
TRANSFORMERS = {
    "bert": _ENCODER,
    "roberta": _ENCODER,
    "distilbert": {**_TEXT, "hidden_dim": 128},
    "albert": _ENCODER,
    "mobilebert": {**_ENCODER, "embedding_size": 32, "intra_bottleneck_size": 32},
    "mpnet": _ENCODER,
    "gpt2": {**_TEXT, "use_cache": False},
    "llama": _DECODER,
    "qwen2": _DECODER,
    "t5": {**_TEXT, "d_ff": 128, "d_kv": 16, "use_cache": False},
}
