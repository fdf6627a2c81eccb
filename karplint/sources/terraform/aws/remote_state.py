"""The outputs that one root reads from the state of another, as far as they name a cluster or its parts."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from karplint.model.account import ANY, GENERATED, PLACEHOLDER, is_whole
from karplint.sources.programs import RenderError
from karplint.sources.terraform import opening
from karplint.sources.terraform.aws.arguments import Arguments, attributes
from karplint.sources.terraform.aws.attributes import attributes_of
from karplint.sources.terraform.backends import REMOTE_STATE, StateAddress, StoredRoot
from karplint.sources.terraform.environments import Root
from karplint.sources.terraform.expressions import Run
from karplint.sources.terraform.files import Files
from karplint.sources.terraform.module import Instance, Module
from karplint.sources.terraform.values import Fields, Invalid, Unknown
from karplint.sources.workspace import Workspace

# Working out every output would evaluate the whole of each root again for each one that reads it.
_NAMING = re.compile(r"cluster|eks|karpenter|role|queue|profile|namespace|service_account", re.I)


class RemoteStates:
    def __init__(self, stored: Sequence[StoredRoot], workspace: Workspace) -> None:
        self._stored, self._workspace = stored, workspace
        self._outputs: dict[str, Fields | None] = {}

    def attributes_of(self, folder: str, instance: Instance, wanted: str) -> Any:
        """Of any block of the root in `folder`. None if none is known."""
        if instance.block.labels[0] != REMOTE_STATE:
            return attributes_of(instance, wanted)
        root = self._root_read_by(Arguments.of(instance), folder)
        if root and root.file not in self._outputs:
            # Two roots may read each other.
            self._outputs[root.file] = None
            self._outputs[root.file] = self._outputs_of(root)
        outputs = root and self._outputs[root.file]
        here = Unknown(".".join(["data", *instance.block.labels, "outputs"]))
        return attributes(outputs=_as_read(outputs, here)) if outputs else None

    def _root_read_by(self, data: Arguments, folder: str) -> Root | None:
        def setting(name: str) -> str:
            text = data.part("config").text(name)
            return text if is_whole(text) else ""

        address = StateAddress.of(data.text("backend"), setting, folder)
        found = [one.root for one in self._stored if one.address.is_the_same_as(address)]
        return found[0] if len(found) == 1 and data.text("workspace", "default") == "default" else None

    def _outputs_of(self, root: Root) -> Fields | None:
        files = Files(os.path.dirname(root.file), self._workspace)
        with suppress(Invalid, RenderError):
            given, switches = opening.variables_of(root, None, files)
            run = Run(given=given, attributes_of=partial(self.attributes_of, files.folder))
            module = Module(files.folder, files, run)
            found = {name: Unknown(name) for name in module.output_names}
            wanted = list(filter(_NAMING.search, found))
            outputs = Fields(found | (module.own_outputs(wanted) if wanted else {}), is_open=True)
            return None if files.faults or switches else outputs
        return None


def _as_read(value: Any, here: Unknown) -> Any:
    """An unknown of the other root, such as var.name, would mean something else in the root that reads it."""
    if isinstance(value, Fields):
        parts = {key: _as_read(part, here.under(key)) for key, part in value.items() if is_whole(key)}
        return Fields(parts, is_open=value.is_open or len(parts) < len(value))
    labels = PLACEHOLDER.findall(value.replace(ANY, "")) if isinstance(value, str) else None
    return value if labels is not None and all(GENERATED in label for label in labels) else here
