"""Drivers, and fallback from them."""
