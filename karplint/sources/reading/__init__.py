"""Finds files and reads them as text: from folders, from pipes and from Git."""
