"""What a change does to every object: created, updated, deleted, recreated, left, not applied or unknown."""
