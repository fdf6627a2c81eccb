"""What a local-exec provisioner delivers: the manifests that it pipes to kubectl, and the charts that it installs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from karplint.sources.terraform import encoding
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance
from karplint.sources.terraform.shell import Command, Script
from karplint.sources.terraform.syntax import Block
from karplint.sources.terraform.values import Fields, Invalid, Items, Text, Unknown, as_text, is_known, unknown

_SHORT_OPTIONS = {"-n": "--namespace", "-f": "--values", "-i": "--install"}
_HELM_SWITCHES = (
    *("--install", "--create-namespace", "--wait", "--wait-for-jobs", "--atomic", "--debug", "--force", "--devel"),
    *("--skip-crds", "--reuse-values", "--reset-values", "--reset-then-reuse-values", "--cleanup-on-fail"),
    *("--dependency-update", "--no-hooks", "--dry-run", "--take-ownership", "--rollback-on-failure"),
)
_GIVE_UNREAD_VALUES = ("--reuse-values", "--reset-then-reuse-values", "--set-json", "--set-file", "--set-literal")


def provisioners_of(block: Block) -> list[Block]:
    """The provisioners that run when the resource is created."""
    local = (inner for inner in block.blocks if inner.kind == "provisioner" and inner.labels == ["local-exec"])
    return [inner for inner in local if inner.written("when").strip('"') != "destroy"]


def deliveries(provisioner: Instance, files: Files) -> Iterator[Items | Fields]:
    """The documents of each manifest, and each release in the form of a helm_release."""
    text, given = provisioner.value("command"), provisioner.value("environment")
    if not isinstance(text, Text):
        return
    variables = given.items() if isinstance(given, Fields) else ()
    script = Script(text, {name: as_text(value) for name, value in variables if _is_a_scalar(value)})
    run = _Run(script, str(provisioner.value("working_dir") or ""), files)
    for command in script.commands():
        program, words = os.path.basename(command.words[0]), command.words[1:]
        if any(word.startswith("--dry-run") for word in words):
            continue
        if program == "kubectl" and {"apply", "create", "replace"}.intersection(words):
            piped = run.input_of(command) if {"-", "-f-", "--filename=-"}.intersection(words) else None
            with suppress(Invalid):
                yield from [Items(encoding.documents_in(piped))] if piped else ()
        elif program == "helm" and (release := run.release_of(command)):
            yield release


def _is_a_scalar(value: Any) -> bool:
    return value is not None and not isinstance(value, Items | Fields)


class _Run:
    def __init__(self, script: Script, folder: str, files: Files) -> None:
        self._script, self._folder, self._files = script, folder, files

    def input_of(self, command: Command) -> Text | None:
        if command.input_file is not None:
            return self._file(command.input_file)
        return self._output_of(command.piped_from) if command.piped_from else command.input

    def _output_of(self, command: Command) -> Text | None:
        program, *words = command.words
        words = [word for word in words if word not in ("-e", "-n", "-", "--")]
        if program == "printf" and len(words) == 2 and words[0] in ("%s", "%s\\n", "%s\n"):
            return words[1]
        if program in ("echo", "cat") and len(words) == 1:
            return words[0] if program == "echo" else self._file(words[0])
        text = self.input_of(command) if program in ("cat", "envsubst") and not words else None
        return self._script.substituted(text) if text and program == "envsubst" else text

    def _file(self, name: Text) -> Text | None:
        path = self._files.path_of(os.path.join(self._folder, name)) if is_known(name) else None
        with suppress(Invalid):
            return self._files.text_of(path)[0] if path else None
        return None

    def release_of(self, command: Command) -> Fields | None:
        positional, options = _arguments_of(command.words[1:])
        if len(positional) != 3 or positional[0] not in ("install", "upgrade"):
            return None
        last, (_, name, chart) = dict(options), positional
        values = [
            self.input_of(command) if file == "-" else self._file(file) for key, file in options if key == "--values"
        ]
        unread = [unknown("values", command.words)] if None in values or last.keys() & _GIVE_UNREAD_VALUES else []
        fields = {
            "name": name,
            "namespace": last.get("--namespace") or Unknown("namespace"),
            "repository": last.get("--repo"),
            "chart": os.path.join(self._folder, chart) if chart.startswith(".") else chart,
            "version": last.get("--version"),
            "skip_crds": "--skip-crds" in last,
            "take_ownership": "--take-ownership" in last,
            "values": [*filter(None, values), *unread],
            "set": [_setting(key, text) for key, text in options if key in ("--set", "--set-string")],
        }
        return Fields(fields, {"version": _place_of(last.get("--version") or chart)})


def _arguments_of(words: list[Text]) -> tuple[list[Text], list[tuple[str, Text]]]:
    positional, options, rest = [], [], iter(words)
    for word in rest:
        name, equals, _ = word.partition("=")
        name = _SHORT_OPTIONS.get(name, name)
        if not word.startswith("-"):
            positional.append(word)
        elif equals:
            options.append((name, word.part(word.index("=") + 1, len(word))))
        else:
            options.append((name, Text.of("") if name in _HELM_SWITCHES else next(rest, Text.of(""))))
    return positional, options


def _setting(option: str, text: Text) -> Fields:
    cut = len(text.partition("=")[0])
    fields = {"name": text.part(0, cut), "value": text.part(cut + 1, len(text))}
    return Fields({**fields, "type": "string" if option == "--set-string" else None}, {"value": _place_of(text)})


def _place_of(word: Text) -> Any:
    return lambda _at_key: word.written_at(0, len(word))
