"""Tells which files a source may read, from the paths in its text, when karplint could not follow them."""

import re
from fnmatch import fnmatchcase

_FILLED_IN_LATER = re.compile(r"\{\{.{0,200}?\}\}`?\}?\}?|\$\{[^{}]{0,200}\}|<<[^<>]{0,200}>>")
_PATH = re.compile(r"[\w*$./-]{3,300}")
_START = re.compile(r"^(\$\w+/|\.{0,2}/)+")


class Mentions:
    def __init__(self, text: str) -> None:
        words = _PATH.findall(_FILLED_IN_LATER.sub("*", text))
        paths = (_START.sub("", word).rstrip("/") for word in words if "/" in word or "." in word)
        self._patterns = {re.sub(r"\*+", "*", path) for path in paths if re.search(r"\w", path)}

    def may_name(self, name: str, or_a_folder_above: bool = True) -> bool:
        """Whether a path in the text may be this file or folder. An import has no ending."""
        endings = ("", ".*", "/*") if or_a_folder_above else ("", ".*")
        return any(fnmatchcase(f"/{name}", f"*/{pattern}{ending}") for pattern in self._patterns for ending in endings)
