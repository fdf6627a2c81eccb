"""Pairs each cluster with its earlier and live states, and says what differs."""
