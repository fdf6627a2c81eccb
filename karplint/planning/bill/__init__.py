"""The running bill: why each node stays, and what would save most."""
