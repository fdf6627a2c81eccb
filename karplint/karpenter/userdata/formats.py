"""Whether user data is in a format that its AMI family can use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from karplint.karpenter.releases import Release
from karplint.karpenter.userdata import mime, nodeadm
from karplint.kube import KeyPath, is_placeholder, spell
from karplint.system import deferred

_NODE_CONFIG = deferred(r"""^(apiVersion|\{.{0,200}"apiVersion"):\s*["']?node\.eks\.aws/""", re.M)
_BOTTLEROCKET_TABLE = deferred(r"\[\[?settings[.\]]")
_WRAP_IT = "put it in a multipart MIME message, as a part with the Content-Type {}"


class Fault(NamedTuple):
    words: str
    """Reads on from "the userData of the class"."""
    help: str = ""
    setting: KeyPath = ()


def faults(family: str, user_data: str, release: Release) -> Iterator[Fault]:
    content = user_data.strip()
    if family == "Custom" or not content:
        return
    is_script, is_mime = content.startswith("#!"), mime.is_mime(content)
    if family == "Bottlerocket":
        yield from _toml_faults(user_data, release, is_surely_not_toml=is_script or is_mime)
    elif _BOTTLEROCKET_TABLE.match(_first_line(content)) and not is_script:
        yield Fault(f"holds Bottlerocket's TOML, which {family} cannot use")
    elif family.startswith("Windows"):
        yield from [Fault("is written for Linux, but Windows runs it as PowerShell")] * _is_for_linux(content)
    elif is_mime:
        yield from _mime_faults(user_data, family)
    elif family == "AL2023":
        yield from _mislabelled_by_al2023(user_data)
    elif not is_script and _NODE_CONFIG.search(content):
        yield Fault(f"holds a NodeConfig, which only AL2023 reads; {family} runs it as a shell script")
    elif family == "AL2" and content.startswith("#cloud-config"):
        # Ubuntu's cloud-init is new enough to look past the label.
        yield Fault(
            "is a cloud-config, but Karpenter labels it as a shell script", _WRAP_IT.format("text/cloud-config")
        )


def _first_line(content: str) -> str:
    """The first that is not a comment."""
    return next((line for line in content.splitlines() if line.strip() and not line.startswith("#")), "")


def _is_for_linux(content: str) -> bool:
    is_shell_script = content.startswith("#!") and "pwsh" not in content.splitlines()[0]
    return is_shell_script or mime.is_mime(content) or _NODE_CONFIG.match(_first_line(content)) is not None


def _is_filled_in_later(line: str) -> bool:
    """Whether a line is one placeholder, which may stand for anything."""
    return is_placeholder(line) and (len(line.split()) == 1 or line.lstrip().startswith(("${", "{{")))


def _toml_faults(user_data: str, release: Release, is_surely_not_toml: bool) -> Iterator[Fault]:
    import tomllib

    from karplint.karpenter.userdata import bottlerocket

    try:
        document = bottlerocket.load(user_data)
    except bottlerocket.TooDeep:
        yield Fault("is nested too deeply to be checked", "remove the keys that Bottlerocket does not have")
    except tomllib.TOMLDecodeError as error:
        # The library's message may quote the text, which may hold credentials.
        line = re.search(r"at line (\d+)", str(error))
        if is_surely_not_toml or not is_placeholder(user_data):
            yield Fault("is not valid TOML, which Bottlerocket needs" + (f" (see its line {line[1]})" if line else ""))
    except ValueError:
        return
    else:
        for path, wanted in bottlerocket.wrong_types(document, release):
            yield Fault(f"has a wrong type in {spell(path)}, so every launch fails", f"write {wanted}", path)


def _mime_faults(user_data: str, family: str) -> Iterator[Fault]:
    try:
        parts = mime.parts_of(user_data)
    except mime.MimeError as error:
        lines = error.line.splitlines()
        is_in_a_header = any(is_placeholder(line) and "boundary" in line for line in user_data.splitlines()[:5])
        if not is_in_a_header and not any(map(_is_filled_in_later, lines)):
            yield Fault(str(error), "correct the MIME message")
        return
    for number, part in enumerate(parts if family == "AL2023" else (), 1):
        body, advice = part.body.strip(), "give the part the Content-Type {}"
        is_script = body.startswith("#!")
        if part.content_type == mime.NODE_CONFIG and is_script and not _NODE_CONFIG.search(body):
            yield Fault(f"has a script in its part {number}, labelled as a NodeConfig", advice.format(mime.SCRIPT))
        elif part.content_type == mime.SCRIPT and not is_script and _NODE_CONFIG.match(_first_line(body)):
            yield Fault(f"has a NodeConfig in its part {number}, labelled as a script", advice.format(mime.NODE_CONFIG))


def _mislabelled_by_al2023(user_data: str) -> Iterator[Fault]:
    content, config = user_data.strip(), nodeadm.as_a_mapping(user_data)
    if nodeadm.is_node_config(config) or any(map(_is_filled_in_later, content.splitlines())):
        return
    if config is not None:
        is_cloud_config = content.startswith("#cloud-config")
        yield Fault(
            "reads as a YAML mapping, so Karpenter labels it as a NodeConfig, and nodes do not join",
            _WRAP_IT.format("text/cloud-config" if is_cloud_config else mime.SCRIPT),
        )
    elif _NODE_CONFIG.search(content) and not content.startswith("#!") and not is_placeholder(content):
        yield Fault("holds a NodeConfig that is not valid YAML, so Karpenter labels it as a script", "correct the YAML")
