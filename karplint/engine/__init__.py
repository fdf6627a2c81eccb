"""Selects the rules, runs them, and turns their problems into findings."""
