"""What a deployer may look at, besides the object that it was given."""

from collections.abc import Callable, Container
from dataclasses import dataclass, field
from typing import Any

from karplint.kube import mapping
from karplint.model import Manifest
from karplint.sources.argocd.registration import Registration
from karplint.sources.workspace import Question, Workspace
from karplint.system.cache import digest_of

REFERENCED_KINDS = ("GitRepository", "OCIRepository", "HelmRepository", "HelmChart", "ConfigMap", "Secret")


@dataclass(eq=False)
class Context:
    workspace: Workspace
    not_manifests: Container[str] = ()
    """The templates, values files and patches of the repository."""
    nearest: Callable[[str, str], Manifest | None] = lambda _kind, _name: None
    registered: Callable[[], list[Registration]] = list
    _found: dict[str, Manifest | None] = field(default_factory=dict)
    """A source that is loaded later must find what it would have found in its turn."""

    def is_a_manifest(self, path: str) -> bool:
        self.workspace.note(Question.IS_A_MANIFEST, path)
        return path not in self.not_manifests

    def find(self, kind: str, name: str) -> Manifest | None:
        """The nearest object of this name. A Secret is never found, so that its values cannot end up in a report."""
        return self._object(f"{kind}/{name}") if kind in REFERENCED_KINDS and kind != "Secret" else None

    def digest(self, kind: str, name: str) -> str:
        """A text that changes when the object does, and shows nothing of it."""
        found = self._object(f"{kind}/{name}")
        return digest_of(found and [sorted(mapping(found.obj, key).items()) for key in ("data", "stringData")])

    def clusters(self) -> list[Registration]:
        """The clusters that Argo CD knows. A change to the file of any may add or remove an Application."""
        self.workspace.note(Question.CLUSTERS)
        found = self.registered()
        for path in (path for cluster in found if cluster.secret for path in cluster.secret.origin.inputs()):
            self.workspace.note(Question.CONTENT, path)
        return found

    def answerer(self, question: Question) -> Callable[[str], Any]:
        if question is Question.CLUSTERS:
            return lambda _subject: [[cluster.content, cluster.destinations] for cluster in self.registered()]
        if question is Question.OBJECT:
            return lambda name: (found := self._object(name)) and [found.obj, sorted(found.origin.inputs())]
        return self.is_a_manifest if question is Question.IS_A_MANIFEST else self.workspace.answerer(question)

    def _object(self, kind_and_name: str) -> Manifest | None:
        self.workspace.note(Question.OBJECT, kind_and_name)
        if kind_and_name not in self._found:
            self._found[kind_and_name] = self.nearest(*kind_and_name.split("/", 1))
        return self._found[kind_and_name]
