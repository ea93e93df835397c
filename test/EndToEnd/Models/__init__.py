"""Pretrained models, against their goldens."""
