"""Turns a recipe into objects. `table.py` has the interface, and lists the renderers."""
