"""Whole graphs: rewritten, large and random ones."""
