"""The Python checks, in a folder for each family of rules. A rule file names one there as `module.function`.

A check is a generator. It takes a `Change` and yields a `Problem` for each fault, naming the object and the keys that
lead to the value. It never reads a file, and knows nothing of lines, severities in the configuration, or suppressions.
"""
