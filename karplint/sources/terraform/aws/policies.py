"""Reads IAM's policy documents, whether they are JSON or the blocks of aws_iam_policy_document."""

import re
from collections.abc import Iterator
from typing import Any

from karplint.model import Position
from karplint.model.account import ANY, Named, Statement, may_equal
from karplint.sources.terraform import encoding
from karplint.sources.terraform.aws.arguments import Arguments, as_value, text_of, texts_of
from karplint.sources.terraform.values import Fields, Items, Unknown, as_list

_SUBJECT = "system:serviceaccount:"
_FIELDS = {"Effect": "effect", "Action": "actions", "NotAction": "not_actions", "Resource": "resources"}


def document_of(data: Arguments) -> Any:
    """The attribute `json` of the data source."""
    statements = list(map(as_json, data.blocks("statement")))
    for name in ("source_json", "override_json", "source_policy_documents", "override_policy_documents"):
        statements += [statement for document in as_list(data.value(name)) for statement in _statements_in(document)]
    return encoding.to_json(Fields({"Statement": Items(statements)}))


def as_json(statement: Arguments) -> Fields:
    """A statement in the form that the provider and the usual modules take."""
    fields = {key: statement.value(name) for key, name in _FIELDS.items()}
    tests = {
        f"{test.text('test')} {index}": Fields(
            {test.text("variable"): test.value("values")},
            {test.text("variable"): lambda _at_key, test=test: test.position_of("values")},
        )
        for index, test in enumerate(statement.blocks("condition"))
    }
    principals = [name for one in statement.blocks("principals") for name in one.texts("identifiers")]
    fields |= {"Condition": tests, "Principal": list(map(as_value, principals))}
    places = {key: (lambda _at_key, name=name: statement.position_of(name)) for key, name in _FIELDS.items()}
    return Fields(fields, places)


def _statements_in(document: Any) -> list[Any]:
    """An unknown stands for any statements."""
    decoded = encoding.decoded_if_text(document)
    if not isinstance(decoded, Fields):
        return [] if decoded is None else [Unknown("policy")]
    return as_list(decoded.get("Statement", Unknown("policy")))


def allowing(document: Any, at: Position) -> list[Statement]:
    """Boundaries, denials and conditions other than on tags only take away, so they are passed over."""
    return [found for one in _statements_in(document) for found in statement_of(one, at)]


def statement_of(written: Any, at: Position) -> Iterator[Statement]:
    statement = Arguments(written, "statement", at)
    if statement.text("Effect").lower() != "deny":
        actions = [ANY] if statement.value("NotAction") else statement.texts("Action")
        yield Statement(
            actions, statement.texts("Resource") or [ANY], statement.position_of("Action"), dict(_tags(statement))
        )


def _tags(statement: Arguments) -> Iterator[tuple[str, list[str]]]:
    for operator, test in statement.each("Condition"):
        for key in test.names if operator.split()[0] in ("StringEquals", "StringLike") else ():
            if tag := re.fullmatch(r"(?:aws|ec2):(?:Request|Resource)Tag/(.+)", key):
                yield tag[1], texts_of(test.value(key))


def trusted(document: Any, at: Position) -> list[Named]:
    """The ServiceAccounts that a trust policy admits with their token."""
    found = []
    for statement in (Arguments(one, "statement", at) for one in _statements_in(document)):
        if any(may_equal(action.lower(), "sts:assumerolewithwebidentity") for action in statement.texts("Action")):
            tests = [test for operator, test in statement.each("Condition") if "Not" not in operator]
            found += [subject for test in tests for subject in _subjects(test)] or [Named(ANY, at)]
    return found


def _subjects(test: Arguments) -> Iterator[Named]:
    for key in (key for key in test.names if key.endswith((":sub", ">>"))):
        for subject in texts_of(test.value(key)):
            yield Named(user_in(subject), test.position_of(key))


def user_in(subject: str) -> str:
    """The ServiceAccount in the subject of a token, as NAMESPACE:NAME."""
    return subject.removeprefix(_SUBJECT) if subject.startswith(_SUBJECT) else ANY


def trusts_instances(document: Any) -> bool:
    return "ec2." in text_of(document)
