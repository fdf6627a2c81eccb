"""Evaluates Terraform's expressions. What the files do not settle is unknown, at the smallest value possible."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Protocol

from karplint.model import Position
from karplint.sources.programs import PastALimit
from karplint.sources.terraform import functions, operators, syntax, templates, values
from karplint.sources.terraform.syntax import Attribute, Expression, JsonExpression
from karplint.sources.terraform.templates import Directive, Literal, Part
from karplint.sources.terraform.values import Fields, Invalid, Items, Segment, Text, Unknown, as_text, is_known, unknown
from karplint.sources.terraform.variables import VariablePath, Variables
from karplint.system import grouped

MAX_STEPS = 2_000_000
# A loop is refused early if its other rounds, each as cheap as the cheapest so far, would pass the limit.
_ROUNDS_TO_FORESEE_FROM = 3
_PASSES_ITS_CHILD_ON = ("literal_value", "collection_value", "template_expr", "operation", "for_expr")


class Names(Protocol):
    """What an expression can refer to."""

    def look_up(self, name: str, keys: list[str]) -> tuple[Any, int]:
        """The value of a reference such as var.x.y, and how many of the keys went into finding it."""

    def call(self, name: str, arguments: list[Any]) -> Any:
        """The result of a function that is not pure, such as one that reads files. Raises Invalid."""


@dataclass
class Run:
    """One evaluation of a root module."""

    guess: bool = True
    """Text cannot be half known, so an unknown condition that chooses between lines is taken as this."""
    given: Variables = field(default_factory=Variables)
    attributes_of: Callable[[Any, str], Any] | None = None
    """Gives the known attributes of an instance of a resource or a remote module. Without it, all are unknown."""
    guessed: list[Any] = field(default_factory=list)
    """The conditions that were guessed. With any, a second run takes the other way, and the two are compared."""
    steps: int = 0
    variables: set[str] = field(default_factory=set)
    """The variables of the root module that were looked up."""
    defaults: set[VariablePath] = field(default_factory=set)
    """The parts of those that were looked up, where the variable has its default."""
    off: list[Any] = field(default_factory=list)
    """For each block that has no instance: an `Instance` that stands for the whole block."""
    references: dict[tuple[str, str], Callable[[], Any]] = field(default_factory=dict)
    """By module and name, for each attribute that only a provider knows: what gives the arguments that decide it."""


class Memory:
    """Values that are worked out when they are first needed."""

    def __init__(self) -> None:
        self._results: dict[tuple[str, ...], Any] = {}

    def once(self, key: tuple[str, ...], work: Callable[[], Any]) -> Any:
        if key not in self._results:
            # A value that refers to itself finds this.
            self._results[key] = Unknown(".".join(key))
            self._results[key] = work()
        return self._results[key]


@dataclass(frozen=True)
class Scope:
    surroundings: Names
    run: Run
    names: Mapping[str, Any] = field(default_factory=dict)
    is_trying: bool = False
    """Inside try() or can(), an error must not be turned into an unknown."""

    def with_names(self, names: Mapping[str, Any]) -> "Scope":
        return Scope(self.surroundings, self.run, {**self.names, **names}, self.is_trying)

    def evaluate(self, expression: Attribute) -> Any:
        """Raises PastALimit."""
        self._count_a_step()
        try:
            if isinstance(expression, JsonExpression):
                return self._json(expression)
            return self._chain(expression.children)
        except Invalid:
            if self.is_trying:
                raise
            return unknown("invalid", expression.text if isinstance(expression, Expression) else expression.value)

    def template(self, text: str, position: Position, is_a_file: bool) -> Any:
        """One that stands by itself: a file, or a string in JSON. Raises Unparsable."""
        heredoc = syntax.parse_template(text, position.source, None if is_a_file else position)
        parts = templates.parts_of(heredoc)
        if isinstance(last := parts[-1], Literal):
            last.text = last.text.removesuffix("\n")
            parts = parts if last.text else parts[:-1]
        return self._joined(parts, heredoc)

    def _json(self, expression: JsonExpression) -> Any:
        value = expression.value
        if type(value) is str:
            return self.template(value, expression.position, False) if "{" in value else value
        if type(value) is list:
            items = list(map(expression.under, range(len(value))))
            return Items(map(self.evaluate, items), {index: item.locate for index, item in enumerate(items)})
        if type(value) is dict:
            fields = {as_text(self._json(expression._replace(value=key))): expression.under(key) for key in value}
            places = {key: child.locate for key, child in fields.items()}
            return Fields({key: self.evaluate(child) for key, child in fields.items()}, places)
        return value

    def _chain(self, parts: list[Expression]) -> Any:
        """A term, and the attributes, indexes and splats after it."""
        if parts[0].kind == "(":
            return self._steps(self.evaluate(parts[1]), parts[3:])
        first, *steps = parts
        if first.kind != "variable_expr":
            return self._steps(self._term(first), steps)
        if first.text in self.names:
            return self._steps(self.names[first.text], steps)
        keys = [step.children[-1].text if step.kind == "get_attr" else "" for step in steps]
        value, used = self.surroundings.look_up(first.text, keys[: [*keys, ""].index("")])
        return self._steps(value, steps[used:])

    def _steps(self, value: Any, steps: list[Expression]) -> Any:
        for index, step in enumerate(steps):
            if step.kind == "splat":
                splat = step.children[0]
                # A [*] takes in all that follows it.
                rest = steps[index + 1 :] if splat.kind == "full_splat" else []
                value = self._splat(value, [*splat.children[1:], *rest])
                if rest:
                    break
            elif step.kind == "get_attr":
                value = operators.item_of(value, step.children[-1].text)
            else:
                inner = step.children[0].all("expression")
                value = operators.item_of(value, self.evaluate(inner[0]) if inner else step.text.strip().lstrip("."))
        return value

    def _splat(self, value: Any, steps: list[Expression]) -> Any:
        if isinstance(value, Unknown):
            return unknown("splat", value, [step.text for step in steps])
        items = value if isinstance(value, Items) else Items([] if value is None else [value])
        return Items((self._steps(item, steps) for item in items), is_open=items.is_open)

    def _term(self, term: Expression) -> Any:
        while term.kind in _PASSES_ITS_CHILD_ON:
            term = term.children[0]
        return _TERMS[term.kind](self, term)

    def _string(self, term: Expression) -> Any:
        return self._joined(templates.parts_of(term), term)

    def _joined(self, parts: list[Part], template: Expression) -> Any:
        if len(parts) == 1 and isinstance(parts[0], Expression) and parts[0].all("expression"):
            return self.evaluate(parts[0].all("expression")[0])
        texts, segments, length = [], [], 0
        for text, position in self._pieces(parts, template):
            inner = text.segments if isinstance(text, Text) and text.segments else [Segment(0, position, False)]
            segments += [segment._replace(offset=segment.offset + length) for segment in inner] if text else []
            texts.append(text)
            length += len(text)
            values.check_size(length / 16)
        result = Text.of("".join(texts), segments, all(map(is_known, texts)))
        result.template = template.position
        return result

    def _pieces(self, parts: list[Part], template: Expression) -> Iterator[tuple[str, Position]]:
        code, is_heredoc = template.code, template.kind == "heredoc_template"
        for part in parts:
            self._count_a_step()
            if isinstance(part, Literal):
                position = code.position(part.start, part.start + len(part.text))
                is_verbatim = not code.inside and code.text.startswith(part.text, part.start)
                yield Text.of(part.text, [Segment(0, position, is_verbatim, is_verbatim and is_heredoc)]), position
            elif isinstance(part, Expression):
                for inner in part.all("expression"):
                    text = as_text(self.evaluate(inner))
                    segments = [segment._replace(is_editable=False) for segment in getattr(text, "segments", ())]
                    yield Text.of(text, segments, is_known(text)), inner.position
            else:
                yield from self._directive(part, template)

    def _directive(self, directive: Directive, template: Expression) -> Iterator[tuple[str, Position]]:
        tag = directive.tag
        value = self.evaluate(tag.all("expression")[0])
        if tag.kind == "template_for_start":
            for scope in self._loop(tag, value):
                yield from scope._pieces(directive.body, template)
        else:
            holds = values.as_bool(value) if is_known(value) else self._guess(value)
            yield from self._pieces(directive.body if holds else directive.otherwise, template)
        if isinstance(value, Unknown):
            yield Text.of("", is_known=False), tag.position

    def _guess(self, condition: Any) -> bool:
        self.run.guessed.append(condition)
        return self.run.guess

    def _loop(self, intro: Expression, collection: Any) -> Iterator["Scope"]:
        names = [name.text for name in intro.all("identifier")]
        pairs, cheapest = values.pairs_of(collection), MAX_STEPS
        for done, pair in enumerate(pairs, 1):
            start = self.run.steps
            yield self.with_names(dict(zip(names, pair[-len(names) :], strict=True)))
            cheapest = min(cheapest, self.run.steps - start)
            self._count_a_step(foreseen=cheapest * (len(pairs) - done) if done >= _ROUNDS_TO_FORESEE_FROM else 0)

    def _count_a_step(self, foreseen: int = 0) -> None:
        self.run.steps += 1
        if self.run.steps + foreseen > MAX_STEPS:
            raise PastALimit(f"its expressions take more than {MAX_STEPS:,} steps")

    def _for(self, term: Expression) -> Any:
        [intro], results = term.all("for_intro"), term.all("expression")
        collection = values.with_certain_keys(self.evaluate(intro.all("expression")[0]))
        rows, is_open = [], values.may_have_more(collection)
        # The stand-in for unknown items may stand for none, so an error on it is no error.
        looping = Scope(self.surroundings, self.run, self.names) if is_open else self
        is_open |= values.has_unknown_order(collection)
        for scope in looping._loop(intro, collection):
            tests = [scope.evaluate(test.all("expression")[0]) for test in term.all("for_cond")]
            if not all(map(is_known, tests)):
                # Whether the row is there is not known, so neither is the row.
                row = unknown("if", tests, [scope.evaluate(result) for result in results])
                rows.append([row] * len(results))
                is_open = True
            elif all(map(values.as_bool, tests)):
                rows.append([scope.evaluate(result) for result in results])
        place = _place_of(results[0], results[-1])
        if len(results) == 1:
            return Items((row[0] for row in rows), dict.fromkeys(range(len(rows)), place), is_open)
        groups = grouped((as_text(key), value) for key, value in rows)
        is_grouped = bool(term.all("ellipsis"))
        if not is_grouped and any(len(group) > 1 for group in groups.values()):
            raise Invalid
        is_open = is_open or not all(map(is_known, groups))
        fields = {key: Items(group, is_open=is_open) if is_grouped else group[0] for key, group in groups.items()}
        return Fields(fields, dict.fromkeys(fields, place), is_open)

    def _tuple(self, term: Expression) -> Any:
        items = term.all("expression")
        return Items(map(self.evaluate, items), {index: _place_of(item, item) for index, item in enumerate(items)})

    def _object(self, term: Expression) -> Any:
        fields, places = {}, {}
        for element in term.all("object_elem"):
            key, value = element.all("expression")
            is_a_name = [child.kind for child in key.children] == ["variable_expr"] or key.text == "null"
            name = key.text if is_a_name else as_text(self.evaluate(key))
            fields[name], places[name] = self.evaluate(value), _place_of(key, value)
        return Fields(fields, places, not all(map(is_known, fields)))

    def _choice(self, arms: list[Expression]) -> Any:
        """The arms are: a test, its result, the next test, its result, and so on; and last the other result."""
        if len(arms) == 1:
            return self.evaluate(arms[0])
        condition, first, second = self.evaluate(arms[0]), arms[1:2], arms[2:]
        lenient = Scope(self.surroundings, self.run, self.names)
        if is_known(condition):
            chosen, other = (first, second) if values.as_bool(condition) else (second, first)
            value = self._choice(chosen)
            # All results get one type, so a number beside a string is a string.
            results = map(lenient.evaluate, [*other[1::2], other[-1]])
            is_beside_text = type(value) in (int, float, bool) and any(isinstance(result, str) for result in results)
            return as_text(value) if is_beside_text else value
        branches = lenient._choice(first), lenient._choice(second)
        if any(isinstance(branch, str) and "\n" in branch for branch in branches) and None not in branches:
            text = as_text(branches[not self._guess(condition)])
            return Text.of(text, getattr(text, "segments", ()), is_known=False)
        return values.agreed(*branches, condition)

    def _operation(self, term: Expression) -> Any:
        parts = term.children
        if term.kind == "unary_operation":
            return operators.unary(parts[0].text, self._chain(parts[1:]))
        at = next(index for index, part in enumerate(parts) if part.kind in operators.BINARY)
        sign, sides = parts[at].kind, (parts[:at], parts[at + 1 :])
        if sign not in ("&&", "||"):
            return operators.binary(sign, *map(self._chain, sides))
        # A side that settles the result hides an error in the other.
        operands = []
        for side in sides:
            with suppress(Invalid):
                operands.append(self._chain(side))
                if operands[-1] is (sign == "||"):
                    return operands[-1]
        if len(operands) < len(sides) and all(map(is_known, operands)):
            raise Invalid
        return operators.binary(sign, operands[0], operands[-1])

    def _call(self, term: Expression) -> Any:
        name, listed = term.children[0].text, term.all("function_arguments")
        written = listed[0].all("expression") if listed else []
        if name in ("try", "can"):
            return self._try(name, written)
        arguments = list(map(self.evaluate, written))
        if listed and listed[0].all("ellipsis"):
            last = arguments.pop()
            if values.may_have_more(last):
                return unknown(name, arguments, last)
            arguments += [item for _, item in values.pairs_of(last)]
        return functions.call(name, arguments) if functions.has(name) else self.surroundings.call(name, arguments)

    def _try(self, name: str, attempts: list[Expression]) -> Any:
        trying = Scope(self.surroundings, self.run, self.names, is_trying=True)
        for index, attempt in enumerate(attempts):
            try:
                value = trying.evaluate(attempt)
            except Invalid:
                continue
            if isinstance(value, Unknown):
                fallbacks = [fallback.text for fallback in attempts[index + 1 :]]
                return value.or_else(fallbacks) if name == "try" else unknown(name, value, fallbacks)
            return value if name == "try" else True
        if name == "try":
            raise Invalid
        return False


def _arms_of(conditional: Expression) -> list[Expression]:
    """The parser groups a ? b : c ? d : e from the left, where Terraform groups it from the right."""
    test, *results = conditional.all("expression")
    inner = test.all("conditional")
    return [*(_arms_of(inner[0]) if inner else [test]), *results]


def _place_of(key: Expression, value: Expression) -> values.Place:
    return lambda at_key: (key if at_key or "\n" in value.text else value).position


_TERMS: dict[str, Callable[[Scope, Expression], Any]] = {
    "numeric_lit": lambda _scope, term: values.as_number(term.text),
    "bool_lit": lambda _scope, term: term.text == "true",
    "null_lit": lambda _scope, _term: None,
    **dict.fromkeys(("string_lit", "quoted_template", "heredoc_template"), Scope._string),
    **dict.fromkeys(("for_tuple_expr", "for_object_expr"), Scope._for),
    **dict.fromkeys(("unary_operation", "binary_operation"), Scope._operation),
    "tuple": Scope._tuple,
    "object": Scope._object,
    "conditional": lambda scope, term: scope._choice(_arms_of(term)),
    "function_call": Scope._call,
}
