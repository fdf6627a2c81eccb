"""Changes the user's files: `--fix` and the migration."""
