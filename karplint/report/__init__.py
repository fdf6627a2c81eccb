"""Findings, and one file for each format in which they are printed."""
