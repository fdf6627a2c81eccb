"""The Python half of the rules, one file a family."""
