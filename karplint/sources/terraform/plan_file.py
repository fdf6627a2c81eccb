"""Reads the output of `terraform show -json`. A plan holds secrets, so none of its text is ever quoted."""

import json
import os
from typing import Any

from karplint.kube import Object, entries, mapping, sequence, string
from karplint.model import Bundle, Position, SourceKind, SourceText
from karplint.sources import subject
from karplint.sources.terraform import encoding, helm_release, hiding, unparsed
from karplint.sources.terraform.deliveries import MANIFEST_FIELDS
from karplint.sources.terraform.objects import add_objects, installation_of
from karplint.sources.terraform.values import Fields, Invalid, Unknown, traced
from karplint.sources.workspace import Workspace
from karplint.system import KarplintError

_APPLIED = ("kubectl_manifest", "kubernetes_manifest", "helm_release")
_KNOWN_AFTER_APPLY = Unknown("known-after-apply")


def read(source: SourceText) -> Object:
    try:
        return mapping(json.loads(source.text))
    except (ValueError, RecursionError) as error:
        raise KarplintError(f"{Position(source, getattr(error, 'pos', 0))}: this plan is not valid JSON") from None


def kubernetes_versions(plan: Object, state: str) -> dict[str, str]:
    """By the name of each EKS cluster."""
    changes = (found for _, found in entries(plan, "resource_changes") if found.get("type") == "aws_eks_cluster")
    clusters = (mapping(found, "change", state) for found in changes if found.get("mode") != "data")
    return {string(cluster, "name"): string(cluster, "version") for cluster in clusters if cluster}


def bundles_of(plan: Object, source: SourceText, state: str, workspace: Workspace) -> list[Bundle]:
    """`state` is "before" or "after"."""
    position = Position(SourceText(source.path, source.name, source.repository_name, given=""))
    root = Bundle(SourceKind.FILE, source.name, source.path)
    bundles, secrets = [root], hiding.secrets_in(plan)
    for _, resource in entries(plan, "resource_changes"):
        change, kind = mapping(resource, "change"), string(resource, "type")
        # A resource that Terraform only forgets stays in the cluster.
        side = "before" if change.get("actions") == ["forget"] else state
        if kind not in _APPLIED or resource.get("mode") == "data" or "deposed" in resource:
            continue
        if mapping(change, side) or (side == "after" and change.get("after_unknown")):
            bundle = Bundle(SourceKind.TERRAFORM, string(resource, "address"), source.path, root)
            _fill(bundle, resource, side, secrets, position, workspace)
            is_recreated = {"create", "delete"} <= set(map(str, sequence(change, "actions")))
            bundle.installation = bundle.installation._replace(is_recreated=is_recreated)
            bundles.append(bundle)
    return bundles


def _with_unknowns(value: Any, marks: Any) -> Any:
    if marks is True:
        return _KNOWN_AFTER_APPLY
    if type(marks) is dict and type(value) is dict:
        return value | {key: _with_unknowns(value.get(key), mark) for key, mark in marks.items() if mark}
    if type(marks) is list and type(value) is list:
        return [_with_unknowns(item, marks[index] if index < len(marks) else None) for index, item in enumerate(value)]
    return value


def _fill(bundle: Bundle, resource: Object, side: str, secrets: list[str], at: Position, workspace: Workspace) -> None:
    change, kind = mapping(resource, "change"), string(resource, "type")
    shown = hiding.Shown(change, side, secrets)
    values = traced(_with_unknowns(shown.values, change.get("after_unknown") if side == "after" else None))
    files = {at.source.path}
    if kind == "helm_release" and isinstance(values, Fields):
        helm_release.fill(values, at, os.path.dirname(at.source.path), files, bundle, workspace)
        # The chart in the work tree may not be the one that is installed.
        if bundle.consumed:
            bundle.note_unseen(f"the chart of {bundle.label}", str(values.get("version")))
        return
    value = values.get(MANIFEST_FIELDS.get(kind, "")) if isinstance(values, Fields) else values
    try:
        documents = list(map(shown.of_document, encoding.documents_in(value))) if isinstance(value, str) else [value]
    except Invalid:
        documents = [value]
    is_typed = kind == "kubernetes_manifest"
    unread = [document for document in documents if not add_objects(document, at, files, bundle, is_typed)]
    for manifest in bundle.manifests:
        manifest.origin.is_sensitive = shown.is_all_sensitive
    bundle.installation = installation_of(bundle, False, shown.values.get("apply_only"))
    if unread:
        earlier = str(mapping(change, "before").get(MANIFEST_FIELDS.get(kind, "")))
        concerns_us = subject.names_pools(bundle.label) or subject.holds_pools(f"{earlier} {value}")
        why = "is known only after apply" if isinstance(value, Unknown) else "is not a Kubernetes object"
        unparsed.note_manifest(value, at, bundle, why, "apply what it depends on first", concerns_us)
