"""The CPU's kernels, against NumPy."""
