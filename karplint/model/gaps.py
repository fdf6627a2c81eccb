"""What went wrong with the input itself, before any rule saw it."""

import re
from collections.abc import Collection
from enum import Enum
from typing import NamedTuple

from karplint.model.source_text import Position
from karplint.report.findings import Severity

OFFER_OF_INIT = "; `karplint init` writes one"
DECLARE_THE_CLUSTERS = "give the clusters their labels and annotations in .karplint.yaml" + OFFER_OF_INIT
STATE_THE_RELEASE = "state the release with --karpenter-version"


class Reason(Enum):
    """Each value is the id of the rule that reports it."""

    SYNTAX = "input/syntax"
    UNREADABLE = "input/unreadable"
    RENDER_FAILED = "input/render-failed"
    UNREAD_POOL = "input/unread-pool"
    SKIPPED = "input/skipped"
    EMPTY_APPLICATION = "input/empty-application"
    DUPLICATE_KEY = "input/duplicate-key"
    BROKEN_RULE = "input/broken-rule"
    UNUSED_SUPPRESSION = "input/unused-suppression"

    @property
    def rule_id(self) -> str:
        return self.value

    @property
    def is_failure_to_read(self) -> bool:
        """Whether karplint had the input, and could not read it."""
        return self in (Reason.SYNTAX, Reason.UNREADABLE, Reason.RENDER_FAILED, Reason.UNREAD_POOL)

    @property
    def leaves_input_unchecked(self) -> bool:
        return self.is_failure_to_read or self is Reason.SKIPPED


class Gap(NamedTuple):
    reason: Reason
    position: Position
    message: str
    help: str = ""
    severity: Severity | None = None
    """In place of the rule's own."""
    inputs: Collection[str] = ()
    """The files of the source that it concerns."""
    may_hide_pools: bool = False
    """What was not read may hold a pool or a class, or deliver one."""
    has_pools: bool = False
    """What was not read is seen to hold a pool or a class."""
    is_aside: bool = False
    """It has nothing to do with Karpenter."""
    only_lacks_secrets: bool = False
    """The source was rendered whole, apart from the contents of its Secrets."""
    only_lacks_files: bool = False
    """Only a file that is missing could hide a pool. What is there has nothing to do with Karpenter."""
    is_partial: bool = False
    """The source was rendered, but without a setting that may change its objects."""
    is_unparsable: bool = False
    """The source failed on a text that does not parse, and not for want of something."""
    is_weighed: bool = False
    """Its source has settled whether it is aside, and whether it may hide pools."""
    subject: tuple[str, str] | None = None
    """The kind and name of the object that it is in."""
    substitute: str = ""
    """For a failure that is not the user's: what karplint had put in place of something that it could not know."""

    @property
    def rule_id(self) -> str:
        if self.substitute or (self.reason is Reason.SKIPPED and self.has_pools):
            return (Reason.UNREAD_POOL if self.has_pools else Reason.SKIPPED).rule_id
        return self.reason.rule_id

    @property
    def key(self) -> tuple[Reason, Position, str]:
        """Equal for one fault that several clusters meet."""
        return self.reason, self.position, self.message

    @property
    def shows_pools(self) -> bool:
        """Whether something that is there, and was not read, may hold or deliver a pool."""
        return self.may_hide_pools and not self.only_lacks_files

    @property
    def leaves_its_file_unread(self) -> bool:
        return self.may_hide_pools or self.position.source.error is not None

    def may_hold(self, name: str) -> bool:
        """For a file that was not read: whether an object of this name could be in it."""
        source = self.position.source
        if self.may_hide_pools:
            return source.is_opaque or name in source.searchable_text
        return re.search(rf"""\bname["']?: *["']?{re.escape(name)}(?![\w.-])""", source.searchable_text) is not None
