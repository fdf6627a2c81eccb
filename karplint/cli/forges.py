"""Keeps one comment up to date, on a pull request of GitHub or a merge request of GitLab.

This is karplint's only use of an API.
"""

import hashlib
import json
import re
import urllib.error
import urllib.request
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote

from karplint.kube import dig, string
from karplint.system import KarplintError

_PAGE_SIZE = 100
_MOST_PAGES = 30
_TIMEOUT_SECONDS = 30


@dataclass
class Forge(ABC):
    api_url: str
    project: str
    number: int
    token: str = field(repr=False)

    name: ClassVar[str]
    noun: ClassVar[str]
    right_to_comment: ClassVar[str]
    headers: ClassVar[dict[str, str]] = {}

    @property
    @abstractmethod
    def comments(self) -> str:
        """The path of their list."""

    @abstractmethod
    def is_own(self, comment: Any) -> bool:
        """Anyone can copy the marker."""

    @abstractmethod
    def update(self, comment_id: int, body: object) -> None: ...

    def inert(self, report: str) -> str:
        return report

    def publish(self, report: str, key: str) -> bool:
        """Returns whether the comment is new. Reports with different keys get different comments."""
        marker = f"<!-- karplint {hashlib.sha256(key.encode(errors='replace')).hexdigest()[:12]} -->"
        body = {"body": f"{marker}\n{self.inert(report)}"}
        for comment in self._pages(self.comments):
            if string(comment, "body").startswith(marker) and type(comment.get("id")) is int and self.is_own(comment):
                self.update(comment["id"], body)
                return False
        self.call("POST", self.comments, body)
        return True

    def call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Content-Type": "application/json", **self.headers}
        data = None if body is None else json.dumps(body).encode()
        try:
            request = urllib.request.Request(self.api_url.rstrip("/") + path, data, headers, method=method)
            # A redirect must not carry the token to another host.
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
            with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise KarplintError(f"{self.name} answered {error.code} to {method} {path}{self._cure(error)}") from None
        except (OSError, ValueError) as error:
            # The error's own text could quote the token.
            raise KarplintError(
                f"{self.name} gave no usable answer to {method} {path}: {type(error).__name__}"
            ) from None

    def _pages(self, path: str) -> Iterator[Any]:
        for page in range(1, _MOST_PAGES + 1):
            items = self.call("GET", f"{path}?per_page={_PAGE_SIZE}&page={page}")
            if type(items) is not list:
                raise KarplintError(f"{self.name}'s answer is not a list of comments")
            yield from items
            if len(items) < _PAGE_SIZE:
                return

    def _cure(self, error: urllib.error.HTTPError) -> str:
        """GitHub answers 403 to too many requests as well."""
        if error.code == 429 or error.headers.get("x-ratelimit-remaining") == "0" or error.headers.get("retry-after"):
            return "; its rate limit is reached, so try again later"
        if error.code == 401:
            return "; the token is wrong, or has expired"
        return f"; the token needs {self.right_to_comment}" if error.code in (403, 404) else ""


class GitHub(Forge):
    name, noun, right_to_comment = "GitHub", "pull request", "pull-requests: write, which a fork does not get"
    headers: ClassVar[dict[str, str]] = {"Accept": "application/vnd.github+json"}

    @property
    def comments(self) -> str:
        return f"/repos/{self.project}/issues/{self.number}/comments"

    def is_own(self, comment: Any) -> bool:
        """A workflow's token comments as a bot, and may not ask who it is."""
        if dig(comment, "user", "type") == "Bot":
            return True
        try:
            return bool(string(self.call("GET", "/user"), "login") == dig(comment, "user", "login"))
        except KarplintError:
            return False

    def update(self, comment_id: int, body: object) -> None:
        self.call("PATCH", f"/repos/{self.project}/issues/comments/{comment_id}", body)


class GitLab(Forge):
    name, noun, right_to_comment = "GitLab", "merge request", "the scope api, and at least the role Reporter"

    @property
    def comments(self) -> str:
        return f"/projects/{quote(self.project, safe='')}/merge_requests/{self.number}/notes"

    def is_own(self, comment: Any) -> bool:
        return not comment.get("system") and self._user is not None and dig(comment, "author", "id") == self._user

    def update(self, comment_id: int, body: object) -> None:
        self.call("PUT", f"{self.comments}/{comment_id}", body)

    def inert(self, report: str) -> str:
        """GitLab runs a line that starts with a slash as a command, such as /merge."""
        return re.sub(r"(?:^|(?<=[\r\n]))/", "&#47;", report)

    @cached_property
    def _user(self) -> object:
        return dig(self.call("GET", "/user"), "id")
