"""Loads rules, runs them, and applies the user's configuration."""
