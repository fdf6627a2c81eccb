"""Splits a shell script into its commands, as far as its text tells. Each word still knows where it was written."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from karplint.sources.terraform.values import Text, as_text, unknown

_EXPANSION = r"\$\{\w+\}|\$[A-Za-z_]\w*|\$\{[^{}]*\}|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`"
_TOKEN = re.compile(
    rf"""(?P<blank>[ \t\r]+|\\\r?\n)|(?P<plain><<[\w.-]+>>|[^\s'"\\$`|&;()<>\#]+)|(?P<hash>\#)
    |(?P<heredoc><<-?[ ]*(?P<quote>['"]?)(?P<mark>\w+)(?P=quote))|(?P<redirect><<<|<|&?>>?&?)|(?P<end>\|\||&&|[|&;()\n])
    |(?P<single>'[^']*')|(?P<double>"(?:[^"\\]|\\.)*")|(?P<expansion>{_EXPANSION})|(?P<escape>\\.)|(?P<other>.)""",
    re.X | re.S,
)
_IN_QUOTES = re.compile(rf"""\\[$`"\\\n]|{_EXPANSION}""")
_IN_A_HEREDOC = re.compile(rf"\\[$`\\\n]|{_EXPANSION}")
_VARIABLE = re.compile(r"\$\{\w+\}|\$[A-Za-z_]\w*")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_BEFORE_A_COMMAND = ("if", "then", "else", "elif", "do", "until", "while", "!", "{", "sudo", "env", "exec", "export")


@dataclass
class Command:
    words: list[Text] = field(default_factory=list)
    input: Text | None = None
    """The command's heredoc."""
    input_file: Text | None = None
    piped_from: "Command | None" = None


class Script:
    def __init__(self, text: Text, environment: dict[str, Any]) -> None:
        self._text, self._at, self._variables = text, 0, dict(environment)
        self._heredocs: list[tuple[Command, re.Match[str]]] = []

    def commands(self) -> list[Command]:
        found, command, word, redirect = [], Command(), list[str](), ""
        for token in self._tokens():
            kind = token.lastgroup
            if kind == "hash" and not word:
                self._at = self._end_of_line(token.start())
            elif kind not in ("blank", "heredoc", "redirect", "end"):
                word.append(self._part_of_a_word(token))
                continue
            if word:
                self._add(Text.joined(word), redirect, command)
                word, redirect = [], ""
            if kind == "redirect":
                redirect = token[0]
            elif kind == "heredoc":
                self._heredocs.append((command, token))
            elif kind == "end" and (command.words or not command.piped_from):
                found += [command] if command.words else []
                command = Command(piped_from=command if token[0] == "|" else None)
            if token[0] == "\n":
                self._read_heredocs()
        return found

    def substituted(self, text: Text) -> Text:
        """What envsubst gives. A variable that the script does not set stays as a placeholder."""
        return _replaced(text, _VARIABLE, lambda name: self._variables.get(name.strip("${}"), name))

    def _tokens(self) -> Iterator[re.Match[str]]:
        ended = self._text + "\n"
        while token := _TOKEN.match(ended, self._at):
            self._at = token.end()
            yield token

    def _end_of_line(self, start: int) -> int:
        end = self._text.find("\n", start)
        return len(self._text) if end < 0 else end

    def _add(self, word: Text, redirect: str, command: Command) -> None:
        # Quoting here would be the shell's, so no fix may edit it.
        word.segments = [segment._replace(is_editable=False) for segment in word.segments]
        if redirect == "<":
            command.input_file = word
        elif redirect == "<<<":
            command.input = word
        elif not command.words and (name := _ASSIGNMENT.match(word)):
            self._variables[name[0][:-1]] = word.part(name.end(), len(word))
        elif not redirect and (command.words or word not in _BEFORE_A_COMMAND):
            command.words.append(word)

    def _part_of_a_word(self, token: re.Match[str]) -> str:
        start, end = token.span()
        if token.lastgroup == "single":
            return self._text.part(start + 1, end - 1)
        if token.lastgroup == "double":
            return _replaced(self._text.part(start + 1, end - 1), _IN_QUOTES, self._expanded)
        return self._expanded(token[0]) if token.lastgroup in ("expansion", "escape") else self._text.part(start, end)

    def _expanded(self, written: str) -> str:
        if written[0] == "\\":
            return written[1].strip("\n")
        name = written.strip("${}")
        is_set = _VARIABLE.fullmatch(written) and name in self._variables
        return self._variables[name] if is_set else as_text(unknown("shell", written))

    def _read_heredocs(self) -> None:
        for command, opening in self._heredocs:
            closing = re.compile(rf"^[ \t]*{opening['mark']}[ \t\r]*$", re.M).search(self._text, self._at)
            end, after = closing.span() if closing else (len(self._text), len(self._text))
            body, self._at = self._text.part(self._at, end), after
            command.input = body if opening["quote"] else _replaced(body, _IN_A_HEREDOC, self._expanded)
        self._heredocs.clear()


def _replaced(text: Text, pattern: re.Pattern[str], replace: Callable[[str], str]) -> Text:
    parts, start = list[str](), 0
    for match in pattern.finditer(text):
        parts += [text.part(start, match.start()), replace(match[0])]
        start = match.end()
    return Text.joined([*parts, text.part(start, len(text))]) if parts else text
