"""Models that come straight from PyTorch."""
