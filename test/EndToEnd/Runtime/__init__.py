"""Compiled objects and the runtime, as a program links them."""
