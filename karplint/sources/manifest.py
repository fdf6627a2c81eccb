"""Objects that know where they came from, and the bundles in which they reach a cluster."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from karplint.kube import names
from karplint.kube.objects import KeyPath, Object, sequence, text
from karplint.sources.text import Address, Position, SourceText

Identity = tuple[str, str, str, str]
_NOT_APPLIED = ("kustomize.config.k8s.io", "config.kubernetes.io")


class Origin:
    """Leads from a path in an object back to the text to change."""

    modelled = False
    """The object is karplint's sketch of what a remote chart renders."""
    assumption = ""
    """What had to be guessed to render it."""
    values: Object | None = None
    """Those of a modelled chart. A path that starts with "values" leads into them."""

    def inputs(self) -> Collection[str]:
        """The files that shape the object."""
        raise NotImplementedError

    def locate(self, manifest: "Manifest", path: KeyPath, at_key: bool) -> Position:
        raise NotImplementedError

    def address(self, manifest: "Manifest", path: KeyPath) -> Address | None:
        """Where the value at a path can be edited, if it is written out anywhere."""
        return None

    def declared_at(self, manifest: "Manifest", path: KeyPath) -> Position | None:
        """The template line behind a value that `locate` traces further."""
        return None


class FileOrigin(Origin):
    __slots__ = ("root",)

    def __init__(self, root: Address) -> None:
        self.root = root

    def inputs(self) -> Collection[str]:
        return (self.root.source.path,)

    def locate(self, manifest: "Manifest", path: KeyPath, at_key: bool) -> Position:
        return self.root.under(path or ("kind",)).locate(at_key)

    def address(self, manifest: "Manifest", path: KeyPath) -> Address | None:
        return self.root.under(path)


class Manifest:
    __slots__ = ("bundle", "group", "kind", "name", "namespace", "obj", "origin", "version")

    def __init__(self, obj: Object, origin: Origin, bundle: "Bundle") -> None:
        self.obj, self.origin, self.bundle = obj, origin, bundle
        self.kind: str = obj["kind"]
        self.group: str
        self.version: str
        self.group, _, self.version = obj["apiVersion"].rpartition("/")
        metadata = obj.get("metadata")
        self.name = text(metadata, "name")
        cluster_scoped = self.kind in names.CLUSTER_SCOPED.get(self.group, ())
        self.namespace = "" if cluster_scoped else text(metadata, "namespace") or bundle.namespace

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".rstrip()

    @property
    def identity(self) -> Identity:
        return self.group, self.kind, self.namespace, self.name

    def locate(self, path: KeyPath = (), at_key: bool = False) -> Position:
        return self.origin.locate(self, path, at_key)

    def address(self, path: KeyPath = ()) -> Address | None:
        return self.origin.address(self, path)


class Gap(NamedTuple):
    """Something that was not read."""

    rule: str
    position: Position
    message: str
    help: str = ""
    severity: str = ""
    inputs: Collection[str] = ()

    @property
    def may_hide_pools(self) -> bool:
        if self.rule == "input/syntax":
            return "karpenter" in self.position.source.text.replace("\0", "")
        return self.rule in ("input/unreadable", "input/render-failed")


@dataclass(eq=False)
class Bundle:
    """What one file, chart, overlay or Application delivers."""

    kind: str
    """file, chart, overlay, argocd or flux."""
    label: str
    home: str
    """The file or folder that it is read from."""
    parent: "Bundle | None" = None
    namespace: str = ""
    destination: str = ""
    """Empty for the cluster that its parent is in."""
    declared_by: Manifest | None = None
    manifests: list[Manifest] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    consumed: set[str] = field(default_factory=set)
    """Files and folders that must not be checked again by themselves."""

    def lineage(self) -> list["Bundle"]:
        """From the top-level bundle down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    @property
    def top_home(self) -> str:
        return self.lineage()[0].home

    def add(self, obj: Object, origin: Origin) -> None:
        self.manifests.append(Manifest(obj, origin, self))

    def add_file(self, source: SourceText) -> None:
        for obj, address in objects_in(source):
            self.add(obj, FileOrigin(address))

    def skip(self, position: Position, what: str, why: str, help: str = "") -> None:
        self.gaps.append(Gap("input/skipped", position, f"{what} was not checked: {why}", help))


def is_object(data: Any) -> bool:
    return type(data) is dict and type(data.get("kind")) is str and type(data.get("apiVersion")) is str


def is_list(data: Any) -> bool:
    has_items = type(data) is dict and "items" in data and type(data["items"]) in (list, type(None))
    # kubectl takes anything with a list of objects in `items` for a List, whatever its kind says.
    return has_items and (text(data, "kind").endswith("List") or any(map(is_object, data["items"] or ())))


def unwrap(data: Any, path: KeyPath = ()) -> Iterator[tuple[Any, KeyPath]]:
    """A document, or each item of a List."""
    if type(data) is dict and "items" not in data:
        yield data, path
    elif type(data) is list and data and all(map(is_object, data)):
        yield from ((item, (*path, index)) for index, item in enumerate(data))
    elif is_list(data):
        for index, item in enumerate(sequence(data, "items")):
            if type(item) is dict and "kind" not in item and text(data, "kind").removesuffix("List"):
                # The API's own lists state the kind only once.
                item = {"apiVersion": data.get("apiVersion"), "kind": data["kind"].removesuffix("List"), **item}
            yield from unwrap(item, (*path, "items", index))
    else:
        yield data, path


def objects_in(source: SourceText) -> Iterator[tuple[Object, Address]]:
    for index, document in enumerate(source.documents):
        for data, path in unwrap(document.data):
            if is_object(data) and not data["apiVersion"].startswith(_NOT_APPLIED):
                yield data, Address(source, index, path)
