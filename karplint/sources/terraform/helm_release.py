"""Turns the settings of a helm_release into a recipe."""

import os
from collections.abc import Collection
from functools import partial
from typing import Any

from karplint.kube import is_placeholder, string, walk
from karplint.model import Bundle, Installation, Position
from karplint.sources.render.helm_values import ChartSettings, Layer, parameter_layer, set_layer
from karplint.sources.render.recipes import LocalChart, RemoteChart
from karplint.sources.render.table import render
from karplint.sources.render.tools import is_chart
from karplint.sources.terraform import encoding
from karplint.sources.terraform.objects import position_in
from karplint.sources.terraform.values import Fields, Items, as_list, as_text, is_known, plain, unknown
from karplint.sources.workspace import Workspace

SINGLE = ("name", "namespace", "repository", "chart", "version", "skip_crds", "take_ownership")
REPEATED = ("values", "set", "set_list", "set_sensitive", "set_wo", "postrender")


def fill(
    release: Fields,
    position: Position,
    folder: str,
    files: Collection[str],
    bundle: Bundle,
    workspace: Workspace,
    may_lack_values: bool = False,
) -> None:
    """`folder` is the one that Terraform runs in."""
    given = plain(release)
    repository, chart = string(given, "repository"), string(given, "chart")
    bundle.namespace, bundle.is_a_helm_release = string(given, "namespace") or "default", True
    bundle.installation = Installation({"name": string(given, "name"), "namespace": bundle.namespace})
    bundle.adopts_objects = given.get("take_ownership") not in (None, False)
    name = "release" if is_placeholder(given.get("name")) else string(given, "name")
    settings = ChartSettings(name, bundle.namespace, skip_crds=given.get("skip_crds") is True, keeps_old_crds=True)
    _add_values(release, position, settings, bundle)
    settings.files, settings.may_lack_values = set(files), may_lack_values
    local = os.path.normpath(os.path.join(folder, repository, chart).replace("\0", ""))
    if chart and workspace.contains(local) and is_chart(local, workspace):
        bundle.home = local
        render(LocalChart(local, settings), bundle, workspace)
    else:
        start, _, chart = chart.rpartition("/")
        version, at = str(given.get("version") or ""), position_in(release, ("version",), False, position)
        address_at = position_in(release, ("repository" if repository else "chart",), False, position)
        repository = "/".join(filter(None, (repository.rstrip("/"), start))) if "://" not in start else start
        render(RemoteChart(repository, chart, version, at, None, settings, address_at), bundle, workspace)
    if given.get("postrender") and bundle.manifests:
        bundle.note_partial(position, "karplint does not run its postrender")


def has_blanks(release: Fields) -> bool:
    """Whether it gives its chart an empty value."""
    set_to = [entry.get("value") for entry in as_list(release.get("set")) if isinstance(entry, Fields)]
    return any(value in (None, "") for _, value in walk(plain([as_list(release.get("values")), set_to])))


def _add_values(release: Fields, position: Position, settings: ChartSettings, bundle: Bundle) -> None:
    for values in map(encoding.decoded_if_text, as_list(release.get("values"))):
        if isinstance(values, Fields):
            settings.layers.append(Layer(plain(values), partial(position_in, values, at_key=False, fallback=position)))
        if not is_known(values):
            _assume(settings, is_whole=isinstance(values, Fields))
        if values is not None and not isinstance(values, Fields):
            bundle.note_unseen(f"the values {values}")
    for field in ("set", "set_list", "set_sensitive", "set_wo"):
        for entry in as_list(release.get(field)):
            if not (isinstance(entry, Fields) and isinstance(entry.get("name"), str) and is_known(entry["name"])):
                bundle.note_unseen(f"the setting {unknown(field, entry)}")
                _assume(settings, is_whole=False)
                continue
            value = unknown("sensitive", entry) if field in ("set_sensitive", "set_wo") else entry.get("value")
            if field == "set_list" and not isinstance(value, Items):
                value = Items([value])
            settings.layers.append(_parameter(entry, value, position_in(entry, ("value",), False, position)))
            if not is_known(value):
                _assume(settings, is_whole=True)


def _assume(settings: ChartSettings, is_whole: bool) -> None:
    if is_whole:
        settings.has_placeholders = True
    else:
        settings.assumption = "Some values are known only when Terraform runs, and were not read."


def _parameter(entry: Fields, value: Any, position: Position) -> Layer:
    name, as_string = str(entry["name"]), entry.get("type") == "string"
    if isinstance(value, Items):
        return parameter_layer(name, "{" + ",".join(map(str, plain(value))) + "}", as_string, lambda _path: position)
    text = "" if value is None or isinstance(value, Fields) else as_text(value)
    return set_layer(f"{name}={text}", as_string, lambda _path: position)
