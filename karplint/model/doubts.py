"""What karplint does not know, as data. docs/design.md says how doubts decide severities and verdicts."""

import re
from collections.abc import Collection, Iterable
from enum import Enum, Flag, IntEnum, auto
from typing import NamedTuple

from karplint.model.source_text import Position, SourceText
from karplint.report.findings import Severity

OFFER_OF_INIT = "; `karplint init` writes one"
DECLARE_THE_CLUSTERS = "give the clusters their labels and annotations in .karplint.yaml" + OFFER_OF_INIT
_NOWHERE = Position(SourceText("", given=""))


class Reach(Flag):
    """What a doubt leaves open about a source."""

    NOTHING = 0
    OBJECTS = auto()
    """Some or all of the source's objects were not read."""
    SECRETS = auto()
    """Only the contents of its Secrets were not read."""
    SETTINGS = auto()
    """The objects were rendered without a setting that may change any of them."""
    VALUES = auto()
    """Some of a chart's values were not read."""
    BLANKS = auto()
    """Whoever installs the chart or module may fill in what its defaults leave empty."""
    DEPLOYMENT = auto()
    """Nothing shows that a cluster gets the source as it was read."""
    CHOICE = auto()
    """karplint chose the cluster, the values or a switch, and each finding says so."""
    CHANGES = auto()
    """An input was not read, and only a digest tells whether a change edits it."""


class Cause(Enum):
    """Why something is not known. Each cause has a reach, and the rule that reports it, if any does."""

    SYNTAX = auto(), Reach.OBJECTS, "input/syntax"
    TEMPLATE_FOR_ANOTHER_TOOL = auto(), Reach.OBJECTS, "input/syntax"
    UNREADABLE = auto(), Reach.OBJECTS, "input/unreadable"
    RENDER_FAILED = auto(), Reach.OBJECTS, "input/render-failed"
    RENDER_MET_BROKEN_TEXT = auto(), Reach.OBJECTS, "input/render-failed"
    TERRAFORM_FAILED = auto(), Reach.OBJECTS, "input/render-failed"
    TERRAFORM_MET_BROKEN_TEXT = auto(), Reach.OBJECTS, "input/render-failed"
    MISSING_SECRET = auto(), Reach.SECRETS, "input/render-failed"
    SUBSTITUTE = auto(), Reach.OBJECTS, "input/skipped"
    """A renderer failed on what karplint had put in place of something unknown."""
    UNREAD_POOL = auto(), Reach.OBJECTS, "input/unread-pool"
    SKIPPED = auto(), Reach.OBJECTS, "input/skipped"
    """A source is kept elsewhere, or needs a program that karplint does not run."""
    UNKNOWN_CHART_VERSION = auto(), Reach.OBJECTS, "input/skipped"
    SETTING_LEFT_OUT = auto(), Reach.SETTINGS, "input/skipped"
    EMPTY_APPLICATION = auto(), Reach.NOTHING, "input/empty-application"
    DUPLICATE_KEY = auto(), Reach.NOTHING, "input/duplicate-key"
    BROKEN_RULE = auto(), Reach.NOTHING, "input/broken-rule"
    UNUSED_SUPPRESSION = auto(), Reach.NOTHING, "input/unused-suppression"
    UNREAD_VALUES = auto(), Reach.VALUES
    INSTALLERS_VALUES = auto(), Reach.BLANKS
    NOT_INSTALLED = auto(), Reach.DEPLOYMENT
    """Nothing in the repository installs the chart."""
    GUESS = auto(), Reach.DEPLOYMENT | Reach.CHOICE
    SWITCHED_ON = auto(), Reach.DEPLOYMENT
    """A Terraform resource exists only with the variables that karplint chose for its root."""
    UNKNOWN_CLUSTERS = auto(), Reach.DEPLOYMENT | Reach.CHANGES
    """A cluster generator selects among Secrets that are not in the repository."""
    OTHER_REVISION = auto(), Reach.CHANGES
    """The deployer reads another revision or repository, for which the work tree stands in."""
    MISSING_PATH = auto(), Reach.NOTHING
    """A path of an Application is not in the work tree."""
    UNPATCHED = auto(), Reach.NOTHING
    """The charts of a kustomization were rendered without its patches."""
    UNSEEN_INPUT = auto(), Reach.CHANGES
    ASSUMPTION = auto(), Reach.NOTHING
    """A check needed a fact that the input does not settle."""

    def __init__(self, _number: int, reach: Reach, rule_id: str = "") -> None:
        self.reach, self.rule_id = reach, rule_id


class Hidden(IntEnum):
    """Whether what was not read holds or delivers a pool or a class."""

    NO_POOLS = 0
    POOLS_IF_IN_A_MISSING_FILE = 1
    MAYBE_POOLS = 2
    POOLS = 3

    @staticmethod
    def of(may_hold_pools: bool, holds_pools: bool = False) -> "Hidden":
        return Hidden.POOLS if holds_pools else Hidden.MAYBE_POOLS if may_hold_pools else Hidden.NO_POOLS


class Relevance(IntEnum):
    """How much a finding matters, however sure it is."""

    MATTERS = auto()
    REACHES_NO_CLUSTER = auto()
    NOT_ABOUT_KARPENTER = auto()

    @staticmethod
    def of(concerns_karpenter: bool) -> "Relevance":
        return Relevance.MATTERS if concerns_karpenter else Relevance.NOT_ABOUT_KARPENTER


_BROKEN_TEXT = (Cause.RENDER_MET_BROKEN_TEXT, Cause.TERRAFORM_MET_BROKEN_TEXT)
_FAILED_RENDERS = (*_BROKEN_TEXT, Cause.RENDER_FAILED, Cause.TERRAFORM_FAILED, Cause.MISSING_SECRET, Cause.SUBSTITUTE)
_SKIPS = (Cause.SKIPPED, Cause.UNKNOWN_CHART_VERSION, Cause.SETTING_LEFT_OUT)


class Doubt(NamedTuple):
    """One thing that is not known. A doubt that a rule reports by itself is called a gap."""

    cause: Cause
    position: Position = _NOWHERE
    message: str = ""
    """For users only: no code reads it."""
    help: str = ""
    """How the user can settle the doubt."""
    is_shown: bool = True
    """False if the fault may be gone with something that karplint has not seen."""
    inputs: Collection[str] = ()
    """The files of the source in doubt."""
    hidden: Hidden = Hidden.NO_POOLS
    relevance: Relevance = Relevance.MATTERS
    what: str = ""
    """The name or the path of what is not known."""
    digest: str = ""
    """For an input that was not read: a text that changes when the input does."""
    subject: tuple[str, str] | None = None
    """The kind and name of the object at the position."""

    @staticmethod
    def guess(cause: Cause, message: str = "") -> "Doubt":
        return Doubt(cause, message=message, is_shown=False)

    def reaches(self, reach: Reach) -> bool:
        return bool(self.cause.reach & reach)

    def with_a_substitute(self, substitute: str, help: str = "") -> "Doubt":
        """The same failure, blamed on what karplint had put in place of something unknown."""
        message = f"{self.message} (karplint ran it with {substitute})"
        return self._replace(cause=Cause.SUBSTITUTE, message=message, help=help or self.help, is_shown=True)

    def hiding_pools_if(self, may_hold_pools: bool, holds_pools: bool = False) -> "Doubt":
        return self._replace(hidden=max(self.hidden, Hidden.of(may_hold_pools, holds_pools)))

    @property
    def rule_id(self) -> str:
        is_skipped = self.cause.rule_id == Cause.SKIPPED.rule_id
        return (Cause.UNREAD_POOL if is_skipped and self.hidden is Hidden.POOLS else self.cause).rule_id

    @property
    def key(self) -> tuple[Position, str]:
        """Equal for one fault that several clusters meet."""
        return self.position, self.message

    @property
    def is_aside(self) -> bool:
        return self.relevance is Relevance.NOT_ABOUT_KARPENTER

    @property
    def leaves_input_unchecked(self) -> bool:
        return self.reaches(Reach.OBJECTS | Reach.SECRETS | Reach.SETTINGS)

    @property
    def is_a_skip(self) -> bool:
        """Whether karplint left the input out on purpose."""
        return self.cause in _SKIPS

    @property
    def is_failure_to_read(self) -> bool:
        """Whether karplint had the input, and could not read it."""
        return self.leaves_input_unchecked and not self.is_a_skip

    @property
    def is_a_failed_render(self) -> bool:
        return self.cause in _FAILED_RENDERS

    @property
    def has_lost_its_objects(self) -> bool:
        return self.is_a_failed_render and self.reaches(Reach.OBJECTS)

    @property
    def is_unparsable(self) -> bool:
        """Whether a source failed on a text that does not parse, and not for want of something."""
        return self.cause in _BROKEN_TEXT

    @property
    def may_hide_pools(self) -> bool:
        return self.hidden > Hidden.NO_POOLS

    @property
    def shows_pools(self) -> bool:
        """Whether something that is there, and was not read, may hold or deliver a pool."""
        return self.hidden >= Hidden.MAYBE_POOLS

    @property
    def leaves_its_file_unread(self) -> bool:
        return self.may_hide_pools or self.position.source.error is not None

    def may_hold(self, name: str) -> bool:
        """For a file that was not read: whether an object of this name could be in it."""
        source = self.position.source
        if self.may_hide_pools:
            return source.is_opaque or name in source.searchable_text
        return re.search(rf"""\bname["']?: *["']?{re.escape(name)}(?![\w.-])""", source.searchable_text) is not None


def severity_of(usual: Severity, relevance: Relevance, doubts: Iterable[Doubt]) -> Severity:
    """The severity of any finding, from how much it matters and how sure it is."""
    if relevance is not Relevance.MATTERS:
        return Severity.INFO
    is_shown = all(doubt.is_shown for doubt in doubts)
    return Severity.WARNING if usual is Severity.ERROR and not is_shown else usual
