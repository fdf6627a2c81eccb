"""Expands the Go templates of ApplicationSets and helmfiles. All but plain substitution is left to helm."""
