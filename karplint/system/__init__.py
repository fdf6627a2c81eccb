"""What karplint needs of the machine: the cache, scratch folders, child processes, and its own errors."""

from karplint.system.errors import (
    ChangedMeanwhile,
    ConversionError,
    KarplintError,
    NotText,
    ReadError,
    UnreadableBase,
    closest,
    did_you_mean,
    internal_error,
)
from karplint.system.grouping import grouped
from karplint.system.paths import ancestors, git_root, git_setting, is_within
from karplint.system.patterns import deferred
