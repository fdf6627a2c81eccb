"""Keeps one comment on a GitHub pull request up to date. This is karplint's only use of an API."""

import hashlib
import json
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any, NamedTuple

from karplint.kube import dig, string
from karplint.system import KarplintError

_PAGE_SIZE = 100
_MOST_PAGES = 30
_TIMEOUT_SECONDS = 30


class PullRequest(NamedTuple):
    api_url: str
    repository: str
    number: int


def publish(report: str, key: str, pull_request: PullRequest, token: str) -> bool:
    """Returns whether the comment is new. Reports with different keys get different comments."""
    api = _Api(pull_request.api_url, token)
    issues = f"/repos/{pull_request.repository}/issues"
    comments = f"{issues}/{pull_request.number}/comments"
    marker = f"<!-- karplint {hashlib.sha256(key.encode(errors='replace')).hexdigest()[:12]} -->"
    body = {"body": f"{marker}\n{report}"}
    for comment in api.pages(comments):
        if string(comment, "body").startswith(marker) and type(comment.get("id")) is int and api.is_author_of(comment):
            api.call("PATCH", f"{issues}/comments/{comment['id']}", body)
            return False
    api.call("POST", comments, body)
    return True


class _Api(NamedTuple):
    url: str
    token: str

    def pages(self, path: str) -> Iterator[Any]:
        for page in range(1, _MOST_PAGES + 1):
            items = self.call("GET", f"{path}?per_page={_PAGE_SIZE}&page={page}")
            if type(items) is not list:
                raise KarplintError("GitHub's answer is not a list of comments")
            yield from items
            if len(items) < _PAGE_SIZE:
                return

    def is_author_of(self, comment: Any) -> bool:
        """Anyone can copy the marker. A workflow's token comments as a bot, and may not ask who it is."""
        if dig(comment, "user", "type") == "Bot":
            return True
        try:
            return bool(string(self.call("GET", "/user"), "login") == dig(comment, "user", "login"))
        except KarplintError:
            return False

    def call(self, method: str, path: str, body: object = None) -> Any:
        headers = {"Accept": "application/vnd.github+json", "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body).encode()
        try:
            request = urllib.request.Request(self.url.rstrip("/") + path, data, headers, method=method)
            # A redirect must not carry the token to another host.
            request.add_unredirected_header("Authorization", f"Bearer {self.token}")
            with urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            raise KarplintError(f"GitHub answered {error.code} to {method} {path}{_cure(error)}") from None
        except (OSError, ValueError) as error:
            # The error's own text could quote the token.
            raise KarplintError(f"GitHub gave no usable answer to {method} {path}: {type(error).__name__}") from None


def _cure(error: urllib.error.HTTPError) -> str:
    """GitHub answers 403 to too many requests as well."""
    if error.code == 429 or error.headers.get("x-ratelimit-remaining") == "0" or error.headers.get("retry-after"):
        return "; its rate limit is reached, so try again later"
    return "; the token needs pull-requests: write, which a fork does not get" if error.code in (403, 404) else ""
