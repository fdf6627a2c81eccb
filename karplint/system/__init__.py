"""What karplint needs of the machine: the cache, scratch folders, child processes, and its own errors."""
