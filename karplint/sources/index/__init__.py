"""Finds every source of a repository, and keeps a small summary of each."""
