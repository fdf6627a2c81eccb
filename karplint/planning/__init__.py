"""What a change does to running nodes."""
