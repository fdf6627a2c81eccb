"""What the name of a file or a folder suggests. Every guess from a name comes from this one ordered table."""

import os
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum, StrEnum, auto
from typing import NamedTuple

from karplint.files.listing import Patterns
from karplint.system import ancestors, deferred, is_within


class Role(StrEnum):
    ORDINARY = auto()
    ENVIRONMENT = auto()
    SHARED = auto()
    """Values or variables that every environment gets."""
    TEMPLATE = auto()
    SAMPLE = auto()
    TEST = auto()
    ARCHIVE = auto()
    GENERATED = auto()

    @property
    def reaches_no_cluster(self) -> bool:
        """A file that a deployer delivers reaches a cluster whatever its role."""
        return self in (Role.SAMPLE, Role.TEST, Role.ARCHIVE, Role.GENERATED)


class Parting(IntEnum):
    """Whether a path is for another cluster than its neighbours."""

    NO = 0
    AS_A_STAGE = 1
    """Stages can still share one Argo CD, and files part only if they define the same object."""
    AS_A_CLUSTER = 2


class Row(NamedTuple):
    role: Role
    words: str
    """What the row matches, for `clusters --verbose`."""
    parting: Parting = Parting.NO


_STAGE = (
    r"(?<![^-_./])(dev|development|test|qa|uat|stg|stage|staging|preprod|prd|prod|production|sandbox)\d*(?![^-_./])"
)
_OF_CLUSTERS = "clusters|envs|environments|overlays|regions|accounts|stages"
_VALUES = r"(?=.*(values|\.tfvars))"


def _folder(words: str) -> re.Pattern[str]:
    return deferred(rf"/[._]*({words})_*/$", re.I)


# Each pattern is searched in "parent/name", which for a folder ends with a slash. The first that matches decides.
_TABLE = (
    (
        deferred(rf"^({_OF_CLUSTERS})/[^/]*/$", re.I),
        Row(Role.ENVIRONMENT, "in a folder of clusters", Parting.AS_A_CLUSTER),
    ),
    (_folder(r"((unit|e2e|integration)[-_])?test"), Row(Role.TEST, "named test", Parting.AS_A_STAGE)),
    (
        _folder(r"(unit|e2e|integration)?[-_]?tests?|testing|testdata|e2e|fixtures?|mocks?"),
        Row(Role.TEST, "a folder of tests"),
    ),
    (_folder(r"examples?|samples?|demos?|docs?|benchmarks?"), Row(Role.SAMPLE, "a folder of examples")),
    (_folder(r"old|archived?|deprecated|unused"), Row(Role.ARCHIVE, "a folder of left-overs")),
    (_folder(r"generated|cdk\.out"), Row(Role.GENERATED, "a folder of output")),
    (
        deferred(r"/(example|sample)s?([-_.][^/]*)?$|[-_.](example|sample)s?(\.\w+)?$"),
        Row(Role.SAMPLE, "named as an example"),
    ),
    (deferred(r"^ci/[^/]*values\.ya?ml$"), Row(Role.SAMPLE, "values for a chart's own tests")),
    (deferred(r"/test([-_.][^/]*)?$|[-_.]test\.\w+$"), Row(Role.TEST, "named test", Parting.AS_A_STAGE)),
    (deferred(r"/tests([-_.][^/]*)?$|[-_.](tests|specs?)\.\w+$|Tests?\.\w+$"), Row(Role.TEST, "named as a test")),
    (deferred(r"(template|[-_.](tmpl|tpl|tftpl|j2|jinja2?)\b)[^/]*$", re.I), Row(Role.TEMPLATE, "named as a template")),
    (
        deferred(rf"^{_VALUES}.*[-_./](common|globals?|shared|defaults?|base)[-_.][^/]*$", re.I),
        Row(Role.SHARED, "values that are named as common"),
    ),
    (deferred(rf"/[^/]*?{_STAGE}[^/]*/?$", re.I), Row(Role.ENVIRONMENT, "named for a stage", Parting.AS_A_STAGE)),
)
_NO_ROW = Row(Role.ORDINARY, "")


class Conventions:
    """The user's own rows, and after those the table."""

    def __init__(self, own: Sequence[tuple[str, Patterns, Role]] = ()) -> None:
        self._own = [(patterns, _own_row(pattern, role)) for pattern, patterns, role in own]
        self.version = [(pattern, role) for pattern, _, role in own]

    def row_of(self, path: str, is_folder: bool = False) -> Row:
        """By the last step of a path alone."""
        own = self._own_row_of(path, is_folder)
        if own and own is not self._own_row_of(os.path.dirname(path), True):
            return own
        if own and own.role is Role.ORDINARY:
            return own
        step = "/".join(path.split(os.sep)[-2:]) + "/" * is_folder
        return next((row for pattern, row in _TABLE if pattern.search(step)), _NO_ROW)

    def rows_along(self, path: str, below: str, is_folder: bool = False) -> Iterator[tuple[str, Row]]:
        """Each step of a path that a row applies to, from the last step up to the folder `below`."""
        for step in ancestors(path) if os.path.isabs(path) else ():
            if is_within(below, step):
                return
            if (row := self.row_of(step, is_folder or step != path)) is not _NO_ROW:
                yield step, row

    def role_of(self, path: str, below: str, test_is_a_stage: bool = False) -> Role:
        """The role of a file. Whatever lies in a folder of examples is an example, even an environment."""
        if own := self._own_row_of(path, False):
            return own.role
        rows = [row for _, row in self.rows_along(path, below) if not (test_is_a_stage and row.parting)]
        last = self.row_of(path)
        role = Role.ENVIRONMENT if test_is_a_stage and last.parting else last.role
        return next((row.role for row in rows if row.role.reaches_no_cluster), role)

    def _own_row_of(self, path: str, is_folder: bool) -> Row | None:
        return next((row for patterns, row in self._own if patterns.verdict(path, is_folder)), None)


def stage_in(name: str) -> str:
    """The word for a stage in the name of a file, such as prod2. A name with none stands for itself."""
    match = re.search(_STAGE, name, re.I)
    return match[0].lower() if match else name


def _own_row(pattern: str, role: Role) -> Row:
    parting = Parting.AS_A_CLUSTER if role is Role.ENVIRONMENT else Parting.NO
    return Row(role, f"{pattern} in the configuration", parting)
