"""The NodeConfigs in the user data of AL2023."""

import contextlib
from typing import Any

from karplint.karpenter.userdata import mime
from karplint.kube import KeyPath, Object, string
from karplint.kube.yaml.reader import read_documents
from karplint.system import ReadError

KUBELET: KeyPath = ("spec", "kubelet", "config")


def as_a_mapping(text: str) -> Object | None:
    """Karpenter labels any text as a NodeConfig that it can read as a YAML mapping, even an empty one."""
    try:
        documents = read_documents(text)
    except ReadError:
        return None
    first = documents[0].data if documents else None
    return {} if first is None else first if type(first) is dict else None


def is_node_config(data: Any) -> bool:
    return string(data, "apiVersion").startswith("node.eks.aws/")


def node_configs(text: str) -> list[Object]:
    bodies = [text]
    if mime.is_mime(text):
        bodies = []
        with contextlib.suppress(mime.MimeError):
            bodies = [part.body for part in mime.parts_of(text) if part.content_type == mime.NODE_CONFIG]
    return [config for config in map(as_a_mapping, bodies) if config and is_node_config(config)]
