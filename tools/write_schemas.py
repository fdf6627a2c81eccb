"""Writes the schemas of plan, fit and nodes from the classes that hold their results. Run it after editing those."""

import dataclasses
import json
import sys
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from karplint.planning.bill.result import Bill
from karplint.planning.fit import ClusterFit
from karplint.planning.result import Action, Plan

FOLDER = Path(__file__).parents[1] / "schemas"


@dataclasses.dataclass
class PlanReport(Plan):
    summary: dict[Action, int] = dataclasses.field(default_factory=dict)
    """How many pools have each action."""


@dataclasses.dataclass
class FitReport:
    clusters: list[ClusterFit]
    unread: list[str]
    verdict: str


@dataclasses.dataclass
class NodesReport(Bill):
    unread: list[str] = dataclasses.field(default_factory=list)
    verdict: str = ""


class WithoutTitles(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return self.generate_inner(schema["schema"])


def main() -> None:
    config = ConfigDict(use_attribute_docstrings=True, json_schema_serialization_defaults_required=True)
    modules = [module for name, module in sys.modules.items() if name.startswith(("karplint.planning", __name__))]
    for holder in (value for module in modules for value in vars(module).values() if dataclasses.is_dataclass(value)):
        holder.__pydantic_config__ = config  # type: ignore[union-attr]
    for command, report in (("plan", PlanReport), ("fit", FitReport), ("nodes", NodesReport)):
        schema = TypeAdapter(report).json_schema(mode="serialization", schema_generator=WithoutTitles)
        head = {
            "$schema": WithoutTitles.schema_dialect,
            "title": f"karplint {command} --format json",
            "description": "Later releases may add keys.",
        }
        (FOLDER / f"{command}.schema.json").write_text(_text(head | schema | head) + "\n")


def _text(value: Any, indent: str = "") -> str:
    """JSON, with each short part on one line."""
    if type(value) is not dict or len(flat := json.dumps(value)) < 100:
        return flat if type(value) is dict else json.dumps(value)
    lines = [f"{indent}  {json.dumps(key)}: {_text(part, indent + '  ')}" for key, part in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


if __name__ == "__main__":
    main()
