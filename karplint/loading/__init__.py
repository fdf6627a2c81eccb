"""Turns a request into changes: chooses the snapshots and the files, and reads each state into clusters."""
