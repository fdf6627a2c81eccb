"""Whether the Applications that deliver to a cluster sync, and stay in sync."""
