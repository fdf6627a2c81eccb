"""Generates the Applications of an ApplicationSet, as far as the repository settles them."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from karplint.kube import KeyPath, Object, dig, entries, is_placeholder, mapping, merged, shapes, spell, string, walk
from karplint.kube.deviations import Way, deviations_of
from karplint.model import (
    ARGOCD_FINALIZER,
    Address,
    Bundle,
    Cause,
    Doubt,
    Hidden,
    InvalidSetting,
    Manifest,
    Origin,
    Position,
    Relevance,
    SourceKind,
    SourceText,
)
from karplint.sources import subject
from karplint.sources.argocd import known_fields
from karplint.sources.argocd.application import bundle_of
from karplint.sources.argocd.generators import Generators, kind_of, within_the_limit
from karplint.sources.argocd.likely_clusters import LikelyClusters
from karplint.sources.argocd.parameters import Filler, Parameters
from karplint.sources.context import Context
from karplint.sources.fields import note_unknown
from karplint.sources.programs import MissingProgram, PastALimit, RenderError
from karplint.sources.render import output

_TEMPLATE: KeyPath = ("spec", "template")
_PATCH: KeyPath = ("spec", "templatePatch")


class _BrokenPatch(RenderError):
    help = "correct the templatePatch; `argocd appset generate` shows what it gives"


class GeneratedOrigin(Origin):
    def __init__(self, owner: Manifest, parameters: Parameters, assumption: str) -> None:
        self._owner, self._parameters, self.generated_by = owner, parameters, owner
        own = (Doubt.guess(Cause.UNREAD_VALUES, assumption),) if assumption else ()
        self.doubts = (*own, *owner.origin.doubts)

    def inputs(self) -> Collection[str]:
        files = [place.source.path for place in self._parameters.given_at if isinstance(place, Address)]
        return {*self._owner.origin.inputs(), *files}

    def locate(self, manifest: Manifest, path: KeyPath, at_key: bool) -> Position:
        place = self._place(path)
        return place.locate(at_key) if isinstance(place, Address) else self._owner.locate(place, at_key)

    def address(self, manifest: Manifest, path: KeyPath) -> Address | None:
        place = self._place(path)
        if isinstance(place, Address):
            return place
        return self._owner.address(place) if dig(self._owner.obj, *place) == dig(manifest.obj, *path) else None

    def declared_at(self, manifest: Manifest, path: KeyPath) -> Position | None:
        return self._owner.locate(_TEMPLATE + path)

    def _place(self, path: KeyPath) -> KeyPath | Address:
        """Where a value is written: in a generator if the template only names a parameter."""
        keys = _keys_named_by(string(self._owner.obj, *_TEMPLATE, *path))
        for place in self._parameters.given_at if keys else ():
            if isinstance(place, Address):
                if place.under(keys).value is not None:
                    return place.under(keys)
            elif dig(self._owner.obj, *place, *keys) is not None:
                return place + keys
        return _TEMPLATE + path


def _keys_named_by(template: str) -> KeyPath:
    """For {{ .a.b }} and {{ index .a "b" }}. The key of a label or an annotation may have dots."""
    match = re.fullmatch(r'\{\{-?\s*(?:index\s+)?\.?([\w./-]+)(?:\s+"([^"]+)")?\s*-?\}\}', template)
    keys = match[1].split(".", 2 if match[1].startswith("metadata.") else -1) if match else []
    return (*keys, match[2]) if match and match[2] else tuple(keys)


def declare(owner: Manifest, context: Context) -> list[Bundle]:
    position, filler = owner.locate(("spec", "generators")), Filler(owner, context.workspace)
    generators, is_ours = Generators(owner, filler, context), subject.names_pools(str(owner.obj))
    try:
        bundles = list(_bundles(owner, generators, filler, context))
    except RenderError as error:
        if isinstance(error, _BrokenPatch):
            position = owner.locate(_PATCH)
            owner.bundle.invalid_settings.append(InvalidSetting(owner, _PATCH, error.message, error.help))
        failure = output.failure(position, str(owner), error, set(owner.origin.inputs()), is_excused=True)
        matters = is_ours or isinstance(error, PastALimit) or not _delivers_only_remote_charts(owner)
        owner.bundle.doubts.append(failure._replace(hidden=Hidden.MAYBE_POOLS, relevance=Relevance.of(matters)))
        return []
    if not bundles:
        owner.bundle.skip(position, str(owner), "its generators match nothing here", hidden=Hidden.of(is_ours))
    unknown_fields = Bundle(SourceKind.ARGOCD, str(owner), "")
    note_unknown(owner, ("spec",), known_fields.APPLICATION_SET, unknown_fields)
    if filler.left_a_block_out_of_a_generator:
        unknown_fields.note_partial(position, "a block of its generators depends on the cluster")
    for bundle in bundles:
        bundle.doubts += unknown_fields.gaps
        for what, settings in generators.unseen_inputs.items():
            bundle.note_unseen(what, settings)
    return bundles


def _delivers_only_remote_charts(owner: Manifest) -> bool:
    keys = {path[-1] for path, _ in walk(owner.obj.get("spec")) if path}
    return keys.isdisjoint(("path", "templatePatch"))


def _bundles(owner: Manifest, generators: Generators, filler: Filler, context: Context) -> Iterator[Bundle]:
    listed = list(entries(owner.obj, "spec", "generators"))
    results = [generators.run(generator, path) for path, generator in listed]
    within_the_limit(chain.from_iterable(results))
    patch, likely = string(owner.obj, *_PATCH), LikelyClusters(owner.bundle.top_home, context.workspace)
    for (_, generator), found in zip(listed, results, strict=True):
        template = _with_defaults(mapping(generator, kind_of(generator), "template"), mapping(owner.obj, *_TEMPLATE))
        filled = _filled(template, patch, found, filler)
        for parameters, ((obj, its_patch), is_whole) in zip(found, filled, strict=True):
            patched = _patched(obj, its_patch, parameters, is_whole)
            assumption = "" if patched else f"The templatePatch of {owner} could not be worked out, and was left out."
            for application, for_one_cluster in _for_each_likely_cluster(patched or obj, parameters, likely):
                bundle = _bundle(application, owner, for_one_cluster, assumption)
                if not patched:
                    at = owner.locate(_PATCH)
                    bundle.note_partial(at, "its templatePatch depends on the cluster")
                if not is_whole:
                    why = "a block of its template depends on the cluster"
                    bundle.note_partial(owner.locate(_TEMPLATE), why, subject=str(owner))
                yield bundle


def _filled(template: Object, patch: str, found: list[Parameters], filler: Filler) -> list[tuple[Any, bool]]:
    """Raises RenderError, and says so if the patch alone is at fault."""
    if found and not filler.uses_go_templates and re.search(r"\{\{-?\s*(if|range|with)\s", patch):
        raise _BrokenPatch("its templatePatch is a Go template, and goTemplate is not true")
    try:
        return filler.fill_each([template, patch], found)
    except (MissingProgram, PastALimit):
        raise
    except RenderError as error:
        # Only a fault of syntax is the same for a cluster that karplint does not know.
        if not patch or (any(one.needs for one in found) and "parse error" not in error.message):
            raise
        filler.fill_each(template, found)
        raise _BrokenPatch(f"its templatePatch fails: {error.message}") from None


def _for_each_likely_cluster(
    application: Object, parameters: Parameters, likely: LikelyClusters
) -> list[tuple[Object, Parameters]]:
    selection = parameters.selection
    found = likely.of(application, selection) if selection and selection.selector is not None else ()
    guessed = [(filled, parameters._replace(needs=name, guess=guess)) for filled, name, guess in found]
    return guessed or [(application, parameters)]


def _bundle(obj: Object, owner: Manifest, parameters: Parameters, assumption: str) -> Bundle:
    application = Manifest(_as_an_application(obj, owner), GeneratedOrigin(owner, parameters, assumption), owner.bundle)
    bundle = bundle_of(application, f"{application} of {owner}", parameters.needs or f"clusters of {owner}")
    bundle.note_guess(parameters.guess)
    if selection := parameters.selection:
        bundle.selected_as = selection.description
        if selection.cluster and bundle.destination == owner.bundle.destination:
            bundle.destination = selection.cluster
        if parameters.needs and not parameters.values.get("name"):
            bundle.note_unseen("the cluster generator", cause=Cause.UNKNOWN_CLUSTERS)
    return bundle


def _with_defaults(own: Object, defaults: Object) -> Object:
    """A generator's own template, with the ApplicationSet's wherever it is empty."""
    result = dict(defaults)
    for key, value in own.items():
        if type(value) is dict and key != "valuesObject":
            result[key] = _with_defaults(value, mapping(defaults, key))
        elif value or key not in defaults:
            result[key] = value
    return result


def _patched(obj: Object, patch: str, parameters: Parameters, is_whole: bool) -> Object | None:
    """None if the patch cannot be read until a placeholder is filled in. Raises RenderError."""
    if (content := _mapping_in(patch)) is None:
        # A placeholder that is only the value of a key cannot give the structure that is missing.
        with_words = re.sub(r"(?m)(: .*?)\$\{[^{}\n]*\}", r"\1word", patch)
        if parameters.needs and not (is_whole and not is_placeholder(with_words) and _mapping_in(with_words) is None):
            return None
        raise _BrokenPatch("its templatePatch does not give a YAML mapping")
    shape = shapes.shipped("argoproj.io/v1alpha1", "Application") if content else None
    for one in deviations_of(content, shape) if shape else ():
        if one.way is Way.WRONG_TYPE:
            raise _BrokenPatch(f"its templatePatch gives {spell(one.path)} a value of the wrong type")
    result = merged(obj, content)
    # A patch cannot move an Application to another project.
    return result | {"spec": merged(mapping(result, "spec"), {"project": dig(obj, "spec", "project")})}


def _mapping_in(patch: str) -> Object | None:
    """Empty for an empty text, and None for one that is no mapping."""
    source = SourceText("", given=patch)
    content = source.documents[0].data if source.documents else None
    return None if source.error or type(content) not in (dict, type(None)) else content or {}


def _as_an_application(obj: Object, owner: Manifest) -> Object:
    metadata = mapping(obj, "metadata") | ({"namespace": owner.namespace} if owner.namespace else {})
    if not metadata.get("finalizers") and not dig(owner.obj, "spec", "syncPolicy", "preserveResourcesOnDeletion"):
        metadata["finalizers"] = [ARGOCD_FINALIZER]
    return {"apiVersion": owner.obj["apiVersion"], "kind": "Application", "metadata": metadata, "spec": obj.get("spec")}
