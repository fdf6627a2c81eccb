"""Makes up small repositories for tools/compare_render.py."""
