"""The only way to a user's files: the work tree, Git's index, a revision, or one of those with edits."""
