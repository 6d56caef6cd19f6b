"""Declared next."""
