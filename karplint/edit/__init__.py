"""Patches on source text, and writing the result."""
