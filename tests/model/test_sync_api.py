"""`karplint.sync`. The table follows what Argo CD 3.4.3 said of such objects."""

import pytest
from generated.oddities import CRD
from support import workload

import karplint

POD = ["spec", "template", "spec"]
LIMIT = {"path": "a", "resourceFieldRef": {"containerName": "api", "resource": "limits.cpu"}}
NAME = {"path": "b", "fieldRef": {"fieldPath": "metadata.name"}}
DIVISOR = [*POD, "volumes", 0, "downwardAPI", "items", 0, "resourceFieldRef", "divisor"]


def thing(kind, api="v1", **content):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": "a"}, **content}


def widget(**spec):
    return thing("Widget", "example.com/v1", spec=spec)


def with_volume(*items):
    return workload(volumes=[{"name": "a", "downwardAPI": {"items": list(items)}}])


def policy(**port):
    return thing("NetworkPolicy", "networking.k8s.io/v1", spec={"ingress": [{"ports": [{"port": 80, **port}], "a": 1}]})


@pytest.mark.parametrize(
    ("obj", "client_side", "server_side"),
    [
        (with_volume(LIMIT), [DIVISOR], [DIVISOR]),
        (with_volume(LIMIT, NAME), [], []),
        (policy(), [], "Failed"),
        (policy(protocol="TCP"), [["spec", "ingress", 0, "a"]], "Failed"),
        (workload(HostNetwork=True), [], "Failed"),
        (workload(imagePullSecrets=[{"name": ""}]), "Failed", []),
        (workload(requests={"memory": "512MB"}), "Failed", "Failed"),
        (thing("ConfigMap", metadata={"name": "a", "annotations": {"a": None}}), "Failed", "Failed"),
        (thing("ConfigMap", metadata={"name": "a", "uid": "1"}), [["metadata", "uid"]], "Failed"),
        (thing("Service", spec={"ports": [{"port": 80, "nodePort": None}]}), [], []),
        (widget(ports=[{"port": 80, "protocol": "UDP"}]), [], []),
        (widget(ports=[{"port": 80, "weight": 1}]), [], [["spec", "ports", 0, "protocol"]]),
        (widget(metadata={"a": 1}), [["spec", "metadata", "a"]], [["spec", "metadata", "a"]]),
        (widget(tags=["a", "a"]), "Failed", "Failed"),
        (widget(note=None, free={"a": None}), [], []),
    ],
)
def test_the_status_and_the_paths(obj, client_side, server_side):
    for mode, expected in (("client-side", client_side), ("server-side", server_side)):
        result = karplint.sync(obj, mode, [CRD])
        status = "Failed" if expected == "Failed" else "OutOfSync" if expected else "Synced"
        assert (result.status, result.paths) == (status, [] if expected == "Failed" else expected), mode


def test_a_field_that_is_newer_than_the_schemas_is_not_unknown():
    assert karplint.sync(workload(schedulingGroup={"a": 1}), "server-side").status == "Synced"


def test_a_kind_without_a_schema_gets_no_verdict():
    assert karplint.sync(widget(a=1), "server-side").status is None


@pytest.mark.parametrize(("obj", "mode"), [(thing("ConfigMap"), "replace"), ({"kind": "ConfigMap"}, "client-side")])
def test_bad_arguments(obj, mode):
    with pytest.raises(karplint.KarplintError):
        karplint.sync(obj, mode)
