"""Loops over buffers, built from `_ext/`. They know nothing of plans."""
