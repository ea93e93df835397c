"""libneuralnetworks.so, against Android's cases and the specification."""
