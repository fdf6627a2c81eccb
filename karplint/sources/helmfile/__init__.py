"""Says what helmfile would install, without running it: no hook and no command of the repository is run."""
