"""A cluster that Argo CD knows. Of its Secret, only the name, server, project, labels and annotations are read."""

import base64
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from karplint.kube import KeyPath, Object, as_text, dig, is_placeholder, mapping, string
from karplint.model import Manifest

SECRET_TYPE = "argocd.argoproj.io/secret-type"
LOCAL_NAME, LOCAL_SERVER = "in-cluster", "https://kubernetes.default.svc"
IN_CLUSTER = (LOCAL_SERVER, f"{LOCAL_SERVER}.cluster.local", LOCAL_NAME)
# Where each kind of object describes the Secret that it stands for.
SECRET_AT: dict[str, KeyPath] = {
    "Secret": (),
    "SealedSecret": ("spec", "template"),
    "ExternalSecret": ("spec", "target", "template"),
}
# kubectl puts the whole Secret into this annotation, with its credentials.
_LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


class Registration(NamedTuple):
    name: str
    """Empty if it is encrypted, or filled in later."""
    server: str
    labels: Mapping[str, str] = {}
    annotations: Mapping[str, str] = {}
    project: str = ""
    secret: Manifest | None = None
    """Without one, the cluster may have other labels and annotations too."""
    guess: str = ""
    """Set if it is not shown that Argo CD has this cluster."""
    destinations: tuple[str, ...] = ()
    """The servers and names that the configuration gives the cluster."""

    @property
    def is_local(self) -> bool:
        return plain_destination(self.server) in IN_CLUSTER

    @property
    def content(self) -> list[object]:
        return [self.name, self.server, dict(self.labels), dict(self.annotations), self.project, self.guess]


def plain_destination(name: str) -> str:
    """Without a user and a password, as the name is printed and stored."""
    return re.sub(r"(?<=://)[^/]*@", "", name).rstrip("/").removesuffix(":443")


def destination_of(application: Object) -> str:
    """The name or the server of the cluster that an Application goes to."""
    given = mapping(application, "spec", "destination")
    return plain_destination(string(given, "name") or string(given, "server"))


def is_a_cluster_secret(manifest: Manifest) -> bool:
    at = SECRET_AT.get(manifest.kind)
    return at is not None and dig(manifest.obj, *at, "metadata", "labels", SECRET_TYPE) == "cluster"


def registration_in(manifest: Manifest) -> Registration:
    secret = mapping(manifest.obj, *SECRET_AT[manifest.kind])
    name, server, project = (_field(secret, key, manifest.kind == "Secret") for key in ("name", "server", "project"))
    labels, annotations = (
        {key: as_text(value) for key, value in mapping(secret, "metadata", part).items() if key != _LAST_APPLIED}
        for part in ("labels", "annotations")
    )
    server = re.sub(r"//[^/]*@", "//", server)  # A URL can hold a password.
    return Registration(name, server or name, labels, annotations, project, manifest)


def _field(secret: Object, key: str, is_encoded: bool) -> str:
    text, stored = string(secret, "stringData", key), string(secret, "data", key)
    if not text and is_encoded:
        with suppress(ValueError):
            text = base64.b64decode(stored, validate=True).decode()
    elif not text:
        text = stored
    return "" if is_placeholder(text) else text
