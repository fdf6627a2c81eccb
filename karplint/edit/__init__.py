"""Surgical edits of source text: fixes and the migration to v1."""
