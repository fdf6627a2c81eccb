"""Matches shell wildcards that come from a repository."""

from fnmatch import fnmatchcase

from karplint.sources.programs import PastALimit

# fnmatch takes quadratic time over brackets that are never closed.
_LONGEST_PATTERN = 2000


def matches(text: str, pattern: str) -> bool:
    """Raises PastALimit."""
    if len(pattern) > _LONGEST_PATTERN:
        raise PastALimit(f"a pattern is longer than {_LONGEST_PATTERN:,} characters")
    return fnmatchcase(text, pattern)
