"""Whether user data is in a format that its AMI family can use."""

import re

from karplint.kube.objects import is_placeholder
from karplint.patterns import deferred

_MIME_STARTS = ("MIME-Version:", "Content-Type:")
_NODE_CONFIG = deferred(r"^apiVersion:\s*[\"']?node\.eks\.aws/", re.M)
_BOTTLEROCKET_TABLE = deferred(r"\[\[?settings[.\]]")


def fault(family: str, user_data: str) -> str | None:
    """What is wrong, in words that follow "userData"."""
    content = user_data.strip()
    if family == "Custom" or not content:
        return None
    is_script, is_mime = content.startswith("#!"), content.startswith(_MIME_STARTS)
    if family == "Bottlerocket":
        return _toml_fault(user_data) if is_script or is_mime or not is_placeholder(content) else None
    if _BOTTLEROCKET_TABLE.match(_first_line(content)) and not is_script:
        return f"holds Bottlerocket's TOML, which {family} cannot use"
    if family.startswith("Windows"):
        return "is written for Linux, but Windows runs it as PowerShell" if _is_for_linux(content) else None
    if is_mime:
        return _mime_fault(user_data)
    if family != "AL2023" and not is_script and _NODE_CONFIG.search(content):
        return f"holds a NodeConfig, which only AL2023 reads; {family} runs it as a shell script"
    return None


def _first_line(content: str) -> str:
    """The first that is not a comment."""
    return next((line for line in content.splitlines() if line.strip() and not line.startswith("#")), "")


def _is_for_linux(content: str) -> bool:
    is_shell_script = content.startswith("#!") and "pwsh" not in content.splitlines()[0]
    return is_shell_script or content.startswith(_MIME_STARTS) or _NODE_CONFIG.match(_first_line(content)) is not None


def _toml_fault(user_data: str) -> str | None:
    import tomllib

    try:
        tomllib.loads(user_data)
    except tomllib.TOMLDecodeError as error:
        # The library's message may quote the text, which may hold credentials.
        line = re.search(r"at line (\d+)", str(error))
        return "is not valid TOML, which Bottlerocket needs" + (f" (see its line {line[1]})" if line else "")
    except (RecursionError, ValueError):
        return None
    return None


def _mime_fault(user_data: str) -> str | None:
    from email.parser import HeaderParser

    headers = HeaderParser().parsestr(user_data)
    if is_placeholder(str(headers.get("Content-Type"))) or user_data[0].isspace():
        return None
    if headers.get_content_maintype() != "multipart":
        return "starts like MIME, but is not a multipart message"
    if f"--{headers.get_boundary()}" not in user_data:
        return "is MIME, but no part starts with its boundary"
    return None
