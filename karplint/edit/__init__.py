"""`--fix`, `migrate` and the baseline: edits that are checked, and then written all or none."""
