"""YAML and JSON text, read and written as kubectl understands it."""
