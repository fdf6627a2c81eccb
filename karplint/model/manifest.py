"""Objects that know where they came from, and the bundles in which they reach a cluster."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object, Violation, names, sequence, string
from karplint.model.account import Account
from karplint.model.doubts import Cause, Doubt, Hidden, Reach
from karplint.model.source_text import Address, Position, SourceText, Splice

Identity = tuple[str, str, str, str]
ARGOCD_FINALIZER = "resources-finalizer.argocd.argoproj.io"
_NOT_APPLIED = ("kustomize.config.k8s.io", "config.kubernetes.io")


class TemplateResult(NamedTuple):
    """An object in the text that a template gave."""

    address: Address
    splice: Callable[[int, int, str], Splice | None]
    """Gives the edit of the template that puts new text between two offsets of its result, if there is one."""


class Origin:
    """Leads from a path in an object back to the text to change."""

    is_sketch = False
    """The object is karplint's sketch of what a remote chart renders."""
    generated_by: "Manifest | None" = None
    """The ApplicationSet that would make this Application."""
    is_never_upgraded = False
    """The CRDs in its chart's crds/ folder stay as they were first installed."""
    is_sensitive = False
    """Terraform marks all of the object as sensitive, so its values are not shown."""
    has_an_unknown_count = False
    """Terraform may make none of the resource that gives the object."""
    is_templated = False
    """helm or Terraform rendered the object."""
    doubts: tuple[Doubt, ...] = ()
    """On the values with which the object was rendered."""
    is_in_crds_folder = False
    """The object is in a chart's crds/ folder, from which Helm never deletes."""
    template_file = ""
    """The template of a chart that gave the object, unless that is in an archive."""
    values: Object | None = None
    """The values of a sketched chart. A path that starts with "values" leads into them."""

    @property
    def is_generated(self) -> bool:
        return self.generated_by is not None

    @property
    def is_modelled(self) -> bool:
        """Whether karplint worked the object out, where other objects are read or rendered."""
        return self.is_sketch or self.is_generated

    def doubt_on(self, reach: Reach) -> Doubt | None:
        return next((doubt for doubt in self.doubts if doubt.reaches(reach)), None)

    def inputs(self) -> Collection[str]:
        """The files that shape the object."""
        return ()

    def locate(self, manifest: "Manifest", path: KeyPath, at_key: bool) -> Position:
        raise NotImplementedError

    def address(self, manifest: "Manifest", path: KeyPath) -> Address | None:
        """Where the value at a path can be edited, if it is written out anywhere."""
        return None

    def address_in_a_base(self, manifest: "Manifest", path: KeyPath) -> Address | None:
        """Like `address`, but a key may also be added to a file that other overlays share."""
        return self.address(manifest, path)

    def file_holding(self, manifest: "Manifest", path: KeyPath) -> SourceText | None:
        """The file whose whole text became the value at a path."""
        return None

    def nearness(self, manifest: "Manifest", path: KeyPath) -> int:
        """How specific to this cluster the text is that gave a value. A shared template has 0."""
        return 0

    def drops_quotes(self, manifest: "Manifest", path: KeyPath) -> bool:
        """Whether a value is given as a text, and its template turns it into a number or a boolean."""
        return False

    def template_result(self) -> TemplateResult | None:
        return None

    def declared_at(self, manifest: "Manifest", path: KeyPath) -> Position | None:
        """The template line behind a value that `locate` traces further."""
        return None

    def is_optional(self, manifest: "Manifest") -> bool:
        """Whether something unknown decides if its own source gives the object."""
        return self.has_an_unknown_count

    def is_unsettled(self, path: KeyPath) -> bool:
        """Whether it is unknown which keys or items are at a path."""
        return False

    def awaits_a_value(self, manifest: "Manifest", violation: Violation) -> bool:
        """Whether the fault comes from a default that is left empty, for whoever installs it to set."""
        return False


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
        self.name = string(metadata, "name")
        cluster_scoped = self.kind in names.CLUSTER_SCOPED.get(self.group, ())
        self.namespace = "" if cluster_scoped else string(metadata, "namespace") or bundle.namespace

    def __str__(self) -> str:
        return f"{self.kind} {self.name}".rstrip()

    @property
    def identity(self) -> Identity:
        return self.group, self.kind, self.namespace, self.name

    @property
    def may_be_absent(self) -> bool:
        """Whether something unknown decides if it exists, or if what delivers it does."""
        deployers = (bundle.declared_by for bundle in self.bundle.lineage() if bundle.declared_by)
        return any(one.origin.is_optional(one) for one in (self, *deployers))

    def is_in_doubt(self, reach: Reach) -> bool:
        return self.origin.doubt_on(reach) is not None or self.bundle.is_in_doubt(reach)

    def is_unsettled(self, path: KeyPath) -> bool:
        """Whether it is unknown which keys or items are at a path."""
        return self.origin.is_unsettled(path)

    def locate(self, path: KeyPath = (), at_key: bool = False) -> Position:
        return self.origin.locate(self, path, at_key)

    def address(self, path: KeyPath = ()) -> Address | None:
        return self.origin.address(self, path)


class SourceKind(StrEnum):
    FILE = "file"
    CHART = "chart"
    OVERLAY = "overlay"
    ARGOCD = "argocd"
    FLUX = "flux"
    HELMFILE = "helmfile"
    TERRAFORM = "terraform"

    @property
    def delivers(self) -> bool:
        return self in (SourceKind.ARGOCD, SourceKind.FLUX)


class UnfetchedChart(NamedTuple):
    """A remote chart of which only the values are known."""

    name: str
    values: Object
    declared_at: Position
    has_all_values: bool
    address: str = ""
    version: str = ""
    skips_crds: bool = False


class InvalidSetting(NamedTuple):
    """A field of an Application or an ApplicationSet with which Argo CD gets no objects."""

    manifest: Manifest
    path: KeyPath
    why: str
    help: str = ""
    assumption: str = ""


class Unstable(NamedTuple):
    """The fields of an object that its chart does not give alike each time."""

    manifest: Manifest
    paths: list[KeyPath]
    is_by_lookup: bool = False
    """They depend on what is in the cluster, and not on chance or the clock."""


class Installation(NamedTuple):
    """When a deployer deletes a bundle's objects, although they stay in Git."""

    identity: Mapping[str, str] = {}
    """The settings that cannot change in place, such as the name of a release."""
    is_recreated: bool = False
    """A saved plan says that Terraform deletes it, and creates it again."""
    is_recreated_on_edit: bool = False
    why_never_deleted: str = ""
    """Reads on from the bundle's label."""


class TerraformRoot(NamedTuple):
    """What the bundle at the top of a root module knows of all its resources."""

    moved: Mapping[str, str] = {}
    """The new address of each old one that a `moved` block names."""
    variables: Collection[str] = ()
    """The variables that go into its objects."""
    switched_off: Mapping[str, str] = {}
    """A digest of each block of pools or classes that its own variables leave off."""
    module_file: str = ""
    """For a Terragrunt unit: a file of its module."""


@dataclass(eq=False)
class Bundle:
    """What one file, chart, overlay or Application delivers."""

    kind: SourceKind
    label: str
    home: str
    """The file or folder that it is read from."""
    parent: "Bundle | None" = None
    namespace: str = ""
    destination: str = ""
    """Empty for the cluster that its parent is in."""
    declared_by: Manifest | None = None
    manifests: list[Manifest] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    consumed: set[str] = field(default_factory=set)
    """Files and folders that must not be checked again by themselves."""
    understood: set[str] = field(default_factory=set)
    """Files that are no manifests, and whose pools were read all the same, or are known to be left off."""
    references: dict[str, str] = field(default_factory=dict)
    """What its Terraform placeholders refer to, each with a digest of the arguments that decide its value."""
    unfetched_charts: list[UnfetchedChart] = field(default_factory=list)
    invalid_settings: list[InvalidSetting] = field(default_factory=list)
    second_renders: list[Callable[[], list[Unstable]]] = field(default_factory=list)
    """For each chart under Argo CD: renders it again, if it may give other objects then."""
    is_a_helm_release: bool = False
    """Helm installs it and uninstalls it. Under Argo CD, Helm only renders."""
    follows: set[str] = field(default_factory=set)
    """The labels of the releases that are installed before this one."""
    adopts_objects: bool = False
    """Helm is told to take over the objects of this release that exist already."""
    is_left_alone: bool = False
    """The deployer does not touch the bundle now, so whatever it delivered earlier stays."""
    installation: Installation = field(default_factory=Installation)
    root: TerraformRoot = field(default_factory=TerraformRoot)
    account: Account | None = None
    """For a Terraform root that is read for what it creates in AWS."""
    spare_files: set[str] = field(default_factory=set)
    """The values files in its chart's folder that it is not rendered with."""
    variant: str = ""
    """For a chart or a Terraform root that is read several times: the values or variables of this time."""
    selected_as: str = ""
    """For what a cluster generator leads to: the generator's selector, in words."""

    def __post_init__(self) -> None:
        if self.kind is SourceKind.CHART:
            self.doubts.append(Doubt.guess(Cause.NOT_INSTALLED))
        if self.parent:
            self.selected_as = self.parent.selected_as

    @staticmethod
    def of_file(source: SourceText) -> "Bundle":
        bundle = Bundle(SourceKind.FILE, source.name, source.path)
        bundle.add_file(source)
        return bundle

    def lineage(self) -> list["Bundle"]:
        """From the top-level bundle down to this one."""
        return [*self.parent.lineage(), self] if self.parent else [self]

    @property
    def owner(self) -> tuple[SourceKind, str, str]:
        """Equal for the same Application, release or resource in another state."""
        return self.kind, self.label, self.declared_by.namespace if self.declared_by else ""

    @property
    def top_home(self) -> str:
        return self.lineage()[0].home

    @property
    def is_delivered(self) -> bool:
        """Whether an Application or a Flux object syncs it."""
        return self.kind.delivers

    @property
    def gaps(self) -> list[Doubt]:
        """The doubts that are reported by themselves."""
        return [doubt for doubt in self.doubts if doubt.cause.rule_id]

    def doubt_on(self, reach: Reach) -> Doubt | None:
        """The nearest doubt with this reach, on this bundle or on one that delivers it."""
        for bundle in reversed(self.lineage()):
            for doubt in bundle.doubts:
                # A chart of Applications is installed by hand, and what those deliver is no guess.
                if doubt.reaches(reach) and (bundle is self or doubt.cause is not Cause.NOT_INSTALLED):
                    return doubt
        return None

    def is_in_doubt(self, reach: Reach) -> bool:
        return self.doubt_on(reach) is not None

    def has_a_doubt(self, cause: Cause) -> bool:
        return any(doubt.cause is cause for doubt in self.doubts)

    @property
    def unseen_inputs(self) -> dict[str, str]:
        """A digest of each input that shapes the objects and was not read, such as a pinned revision."""
        return {doubt.what: doubt.digest for doubt in self.doubts if doubt.reaches(Reach.CHANGES)}

    @property
    def lacks_objects(self) -> bool:
        """Whether any part of the bundle failed to render or was not fully read, or none is in the repository."""
        is_skipped = any(gap.is_a_skip and (gap.reaches(Reach.SETTINGS) or not self.manifests) for gap in self.doubts)
        return is_skipped or any(gap.has_lost_its_objects for gap in self.doubts)

    @property
    def gaps_in_its_objects(self) -> list[Doubt]:
        return [gap for gap in self.gaps if gap.reaches(Reach.OBJECTS | Reach.SETTINGS)]

    def add(self, obj: Object, origin: Origin) -> None:
        self.manifests.append(Manifest(obj, origin, self))

    def add_file(self, source: SourceText, with_tool_settings: bool = False) -> None:
        for obj, address in objects_in(source, with_tool_settings):
            self.add(obj, FileOrigin(address))

    def skip(
        self,
        position: Position,
        what: str,
        why: str,
        help: str = "",
        hidden: Hidden = Hidden.NO_POOLS,
        inputs: Collection[str] = (),
        naming: str = "",
    ) -> None:
        """`naming` has the names and paths that `why` gives. They tell whether the gap concerns Karpenter."""
        message = f"{what} was not checked: {why}"
        self.doubts.append(Doubt(Cause.SKIPPED, position, message, help, True, inputs, hidden, what=f"{what} {naming}"))

    def note_partial(self, position: Position, why: str, help: str = "", subject: str = "", naming: str = "") -> None:
        what = subject or self.declared_by or self.label
        message = f"{what} was not fully read: {why}"
        self.doubts.append(Doubt(Cause.SETTING_LEFT_OUT, position, message, help, what=f"{what} {naming}"))

    def note_empty(self, position: Position, why: str, path: str, help: str = "") -> None:
        subject = (self.declared_by.kind, self.declared_by.name) if self.declared_by else None
        message, what = f"{self.declared_by} delivers nothing: {why}", f"{self.declared_by} {path}"
        self.doubts.append(Doubt(Cause.EMPTY_APPLICATION, position, message, help, what=what, subject=subject))

    def note_unseen(self, what: str, digest: str = "", cause: Cause = Cause.UNSEEN_INPUT) -> None:
        self.doubts.append(Doubt(cause, what=what, digest=digest))

    def note_guess(self, message: str) -> None:
        """For what karplint chose in place of the user. An empty message notes nothing."""
        self.doubts += [Doubt.guess(Cause.GUESS, message)] if message else []


def is_object(data: Any) -> bool:
    if type(data) is not dict:
        return False
    kind, api_version = data.get("kind"), data.get("apiVersion")
    return type(kind) is str and type(api_version) is str and kind != "" and api_version != ""


def is_list(data: Any) -> bool:
    if type(data) is not dict or "items" not in data or type(data["items"]) not in (list, type(None)):
        return False
    # kubectl takes anything with a list of objects in `items` for a List, whatever its kind says.
    if any(map(is_object, data["items"] or ())):
        return True
    # A list has no name. With one, this is an object of a custom kind, such as AllowList.
    kind = string(data, "kind")
    return kind == "List" or (kind.endswith("List") and not string(data, "metadata", "name"))


def unwrap(data: Any, path: KeyPath = ()) -> Iterator[tuple[Any, KeyPath]]:
    """A document, or each item of a List."""
    if type(data) is dict and "items" not in data:
        yield data, path
    elif type(data) is list and any(map(is_object, data)):
        for index, item in enumerate(data):
            yield from unwrap(item, (*path, index))
    elif is_list(data):
        for index, item in enumerate(sequence(data, "items")):
            if type(item) is dict and "kind" not in item and string(data, "kind").removesuffix("List"):
                # The API's own lists state the kind only once.
                item = {"apiVersion": data.get("apiVersion"), "kind": data["kind"].removesuffix("List"), **item}
            yield from unwrap(item, (*path, "items", index))
    else:
        yield data, path


def objects_in(source: SourceText, with_tool_settings: bool = False) -> Iterator[tuple[Object, Address]]:
    """A kustomization and its like have a kind too, but are not meant for a cluster."""
    for index, document in enumerate(source.documents):
        for data, path in unwrap(document.data):
            if is_object(data) and (with_tool_settings or not data["apiVersion"].startswith(_NOT_APPLIED)):
                yield data, Address(source, index, path)
