"""Tells which lines of a manifest are known to hold no credentials. Any other line may hold some.

It goes by indentation, so that it also works on a template and on a heredoc in Terraform.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from karplint.report.escape import without_url_credentials
from karplint.system import deferred

# Every value at or below one of these keys is a setting of scheduling, of nodes or of a sync.
_SECTION = (
    r"requirements|(startupT|t)aints|tolerations|nodeSelector|affinity|topologySpreadConstraints|nodeClassRef|"
    r"disruption|limits|requests|kubelet|labels|matchLabels|\w+SelectorTerms|blockDeviceMappings|metadataOptions|tags|"
    r"syncPolicy|destination|ownerReferences|finalizers|[\w.]*karpenter\.(sh|k8s\.aws)/[\w.-]+"
)
_FIELD = (
    r"apiVersion|kind|name|namespace|project|repoURL|chart|path|targetRevision|version|releaseName|image|replicas|"
    r"role|instanceProfile|amiFamily|instanceStorePolicy|detailedMonitoring|associatePublicIPAddress|weight|"
    r"expireAfter|terminationGracePeriod|metadata|annotations|spec|template|items|source|resources|containers"
)
# Nothing below these keys is known, whatever it is called.
_FREE_FORM = deferred(r"user_?data\w*|(string|binary)?data|values(Object)?|env", re.I)
_SECTION_KEY, _KNOWN_KEY = deferred(_SECTION), deferred(f"{_SECTION}|{_FIELD}")
_LINE = deferred(r"""([ \t]*+(?>(?:-(?:[ \t]++|$))*))(?:["']?([\w./-]++)["']?[ \t]*+[:=](?:[ \t]++|$))?(.*)""", re.S)
_ONLY_STRUCTURE = deferred(r"[][{}(), ]*+|---|[|>][-+\d]*|<<-?\w+|[&*][\w-]+")
_COMMENT = deferred(r"(^|\s)(#|//)")
_INNER_KEY = deferred(r"""(?<![\w./-])([\w./-]++)\\?["']?\s*+(?::(?!//)|=)""")
_INNERMOST_BRACKETS = deferred(r"""(?<![\w./-])(?:([\w./-]++)["']?\s*+[:=]\s*+)?[\[{]([^][{}]*+)[]}]""")
_LONGEST_LINE = 2000
_HARMLESS_KEY = deferred(r"type|schedule|protocol|\w*(ClassName|AccountName|Policy)")
_KEY_OF_A_NUMBER = deferred(
    r"\w*(replicas|port|seconds|limit|threshold|available|surge|utilization|count|size|weight|priority)", re.I
)


def is_public_value(path: Sequence[str | int], value: object) -> bool:
    """For a scalar in an object that is no Secret."""
    keys = [step for step in path if type(step) is str]
    first = next((key for key in keys if _SECTION_KEY.fullmatch(key) or _FREE_FORM.fullmatch(key)), None)
    if first or not keys:
        return bool(first and _SECTION_KEY.fullmatch(first))
    is_a_number = type(value) in (int, float) and _KEY_OF_A_NUMBER.fullmatch(keys[-1])
    return bool(
        type(value) is bool or is_a_number or _KNOWN_KEY.fullmatch(keys[-1]) or _HARMLESS_KEY.fullmatch(keys[-1])
    )


class Exposure(Enum):
    PUBLIC = auto()
    ONE_VALUE = auto()
    """The line has one value that is not known to be public, or a comment."""
    PRIVATE = auto()
    """The line is part of free text such as user data, or has several unknown values."""


def exposures(lines: list[str]) -> list[Exposure]:
    found: list[Exposure] = []
    above: list[tuple[int, bool, bool]] = []
    """For each enclosing line: its indent, whether it is in a known section, and whether it opens free text."""
    for line in (line.removeprefix("\ufeff").rstrip() for line in lines):
        match = _LINE.fullmatch(line)
        assert match
        key, value = match[2] or "", match[3]
        indent = len(match[1]) if key else len(line) - len(line.lstrip()) + bool(match[1].strip())
        # Outside free text, a comment may stand at any indent.
        is_a_comment = not key and value.startswith(("#", "//"))
        enclosing = len(above)
        while line and enclosing and above[enclosing - 1][0] >= indent:
            enclosing -= 1
        _, is_in_a_section, is_in_free_text = above[enclosing - 1] if enclosing else (0, False, False)
        is_in_a_section |= bool(_SECTION_KEY.fullmatch(key))
        is_free_form = bool(_FREE_FORM.fullmatch(key)) and not is_in_a_section
        found.append(Exposure.PRIVATE if is_in_free_text else _of_one(key, value, is_in_a_section, is_free_form))
        if line and not is_a_comment:
            has_text = bool(key) and value.startswith(("|", ">", '"', "'")) and not is_in_a_section
            above[enclosing:] = [(indent, is_in_a_section, is_in_free_text or is_free_form or has_text)]
    return found


def _of_one(key: str, value: str, is_in_a_section: bool, is_free_form: bool) -> Exposure:
    if _ONLY_STRUCTURE.fullmatch(value):
        return Exposure.PUBLIC
    if is_free_form or len(value) > _LONGEST_LINE or without_url_credentials(value) != value:
        return Exposure.PRIVATE
    has_a_comment, code = _COMMENT.search(value) is not None, _COMMENT.split(value)[0]
    is_nested = re.search(r"(?<![$%{])\{(?!\{)|,", code) is not None or not key
    if not is_in_a_section and is_nested and not all(map(_KNOWN_KEY.fullmatch, _keys_outside_sections(code))):
        return Exposure.PRIVATE
    return (
        Exposure.PUBLIC if (is_in_a_section or _KNOWN_KEY.fullmatch(key)) and not has_a_comment else Exposure.ONE_VALUE
    )


def _keys_outside_sections(flow: str) -> list[str]:
    def flattened(match: re.Match[str]) -> str:
        name = match[1] or ""
        return "" if _SECTION_KEY.fullmatch(name) else f"{name and f'{name}: '} {match[2]} "

    while (flatter := _INNERMOST_BRACKETS.sub(flattened, flow)) != flow:
        flow = flatter
    return _INNER_KEY.findall(flow)
