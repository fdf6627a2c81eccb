"""Explains what could not be read, and finds the pools that would otherwise pass unseen."""
