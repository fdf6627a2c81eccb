"""Completes the key and the values of a requirement. It works on the text, which does not parse while it is typed."""

import re
from typing import NamedTuple

from karplint.capacity import catalogue
from karplint.karpenter import Release, labels
from karplint.karpenter.providers import AUTO_MODE, AWS, AZURE, Provider
from karplint.karpenter.providers.azure import sizes

_REQUIREMENTS = re.compile(r"""^([ \t-]*)["']?requirements["']?\s*[:=]""", re.M)
_FIELD = re.compile(r"""\b(key|operator|values|minValues)["']?\s*[:=]""")
_ITEM = re.compile(r"""(?:^\s*-|\{)\s*(?=["']?(?:key|operator|values|minValues)\b)""", re.M)
_KEY = re.compile(r"""\bkey["']?\s*[:=]\s*["']?([\w./-]+)""")
_WORD = re.compile(r"[\w./-]*")
_WITHOUT_A_CATALOGUE = {
    labels.CAPACITY_TYPE: ("on-demand", "spot"),
    labels.ARCH: ("amd64", "arm64"),
    labels.OS: ("linux", "windows"),
}


class Choices(NamedTuple):
    start: int
    end: int
    """The end of the word that a choice replaces."""
    texts: list[str]


def choices_at(text: str, offset: int, aws_release: Release | None) -> Choices | None:
    line_start = text.rfind("\n", 0, offset) + 1
    start, end = offset - len(_word_at(text[line_start:offset][::-1], 0)), offset + len(_word_at(text, offset))
    heads = list(_REQUIREMENTS.finditer(text, 0, start))
    if not heads or _is_left_behind(heads[-1], text[heads[-1].end() : offset]):
        return None
    items = [match.end() for match in _ITEM.finditer(text, heads[-1].end())]
    item_start = max((at for at in items if at <= start), default=start)
    item_end = min((at for at in items if at > start), default=len(text))
    if not (fields := list(_FIELD.finditer(text, item_start, start))):
        return None
    provider, since_the_field = _provider_around(text, offset), text[fields[-1].end() : start]
    if fields[-1][1] == "key" and not since_the_field.strip(" \"'"):
        return Choices(start, end, _keys(provider, (provider is AWS and aws_release) or provider.newest))
    is_in_the_list = since_the_field.rstrip(" \"'").rstrip().endswith(("[", ",", "-")) and "]" not in since_the_field
    if fields[-1][1] == "values" and is_in_the_list and (key := _KEY.search(text, item_start, item_end)):
        is_quoted = since_the_field.endswith(("'", '"'))
        return Choices(start, end, [value if is_quoted else f'"{value}"' for value in _values(key[1], provider)])
    return None


def _word_at(text: str, offset: int) -> str:
    match = _WORD.match(text, offset)
    return match[0] if match else ""


def _is_left_behind(head: re.Match[str], following: str) -> bool:
    """Whether a line since then is no longer inside the list."""
    depth = len(head[1])
    lines = ((len(line) - len(line.lstrip()), line.strip()) for line in following.split("\n")[1:])
    return any(
        indent + content.startswith("-") <= depth for indent, content in lines if content and content[0] not in "#{"
    )


def _provider_around(text: str, offset: int) -> Provider:
    document = text[text.rfind("\n---", 0, offset) + 1 :].partition("\n---")[0]
    is_auto_mode = re.search(rf"group\W+{re.escape(AUTO_MODE.class_kind.group)}", document)
    return AZURE if AZURE.class_kind.kind in document else AUTO_MODE if is_auto_mode else AWS


def _keys(provider: Provider, release: Release) -> list[str]:
    own = provider.labels("NodePool", "v1", release)
    if provider is AUTO_MODE:
        own = catalogue.labels_in(labels.AUTO_MODE_DOMAIN)
    return sorted((own | labels.WELL_KNOWN) - {labels.NODEPOOL})


def _values(key: str, provider: Provider) -> list[str]:
    key, known = catalogue.own_name(labels.SUCCESSORS.get(key, key)), catalogue.built_in()
    if key in _WITHOUT_A_CATALOGUE:
        return list(_WITHOUT_A_CATALOGUE[key])
    if provider is AZURE:
        return sorted(sizes.values_of(key))
    values = filter(None, known.values_among(key, known.everything)) if key in catalogue.LABELS else ()
    return sorted(values, key=lambda value: (len(value) if value.isdigit() else 0, value))
