"""The package nn_mlir, beyond compiling and running."""
