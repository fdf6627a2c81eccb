"""A real Argo CD. Without its controller it renders, and applies nothing."""

import json
import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from karplint.kube.objects import Object, mapping
from real.kubernetes import CRDS, ApiServer, api_server, free_port

PROGRAMS = ("argocd", "etcd", "kube-apiserver", "redis-server", "openssl", "git", "helm", "kustomize")
OBJECTS = "/apis/argoproj.io/v1alpha1/namespaces/argocd"
_SECRETS = "/api/v1/namespaces/argocd/secrets"


class Refused(Exception):
    """Argo CD gave an error in place of objects."""


class ArgoCd:
    def __init__(self, kubernetes: ApiServer, port: int) -> None:
        self.kubernetes, self._port = kubernetes, port
        self.kubernetes_version = "{major}.{minor}".format(**kubernetes.call("GET", "/version")[1])

    def manifests(self, application: Object) -> list[Object]:
        """What the Application would deliver, wherever it is bound for. Raises Refused."""
        name, spec = application["metadata"]["name"], application["spec"]
        here = {"server": "https://kubernetes.default.svc", "namespace": mapping(spec, "destination").get("namespace")}
        _create(self.kubernetes, f"{OBJECTS}/applications", application | {"spec": spec | {"destination": here}})
        _wait_until(lambda: name in self.application_names())
        return list(map(json.loads, self._ask("GET", f"applications/{name}/manifests").get("manifests") or []))

    def generate(self, application_set: Object) -> list[Object]:
        """Raises Refused."""
        answer = self._ask("POST", "applicationsets/generate", {"applicationSet": application_set})
        return list(answer.get("applications") or [])

    @contextmanager
    def registering(self, cluster_secrets: list[Object]) -> Iterator[None]:
        """Argo CD knows these clusters, and no others. Without its controllers, it connects to none of them."""
        for secret in cluster_secrets:
            _create(self.kubernetes, _SECRETS, secret)
        self._wait_for_clusters(len(cluster_secrets))
        try:
            yield
        finally:
            for secret in cluster_secrets:
                self.kubernetes.call("DELETE", f"{_SECRETS}/{secret['metadata']['name']}")
            self._wait_for_clusters(0)

    def _wait_for_clusters(self, count: int) -> None:
        registered = {"matchExpressions": [{"key": "argocd.argoproj.io/secret-type", "operator": "Exists"}]}
        template = {"metadata": {"name": "probe"}, "spec": {"project": "default", "destination": {}}}
        spec = {"generators": [{"clusters": {"selector": registered}}], "template": template}
        _wait_until(lambda: len(self.generate({"metadata": {"name": "probe"}, "spec": spec})) == count)

    def refreshed(self, name: str) -> Object:
        """An Application, once Argo CD has rendered and compared it again."""
        return self._ask("GET", f"applications/{name}?refresh=hard")

    def application_names(self) -> list[str]:
        listed = self._ask("GET", "applications?fields=items.metadata.name").get("items") or []
        return [application["metadata"]["name"] for application in listed]

    def _ask(self, method: str, path: str, body: Any = None) -> Any:
        connection = HTTPConnection("127.0.0.1", self._port)
        try:
            connection.request(
                method, f"/api/v1/{path}", body and json.dumps(body), {"Content-Type": "application/json"}
            )
            response = connection.getresponse()
            answer = json.load(response)
        finally:
            connection.close()
        if response.status != 200:
            raise Refused(answer["message"])
        return answer


def commit(folder: Path) -> None:
    """Makes a folder a repository, which Argo CD can fetch by its file:// URL."""
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for arguments in (
        ["init", "--initial-branch=main"],
        ["add", "--all"],
        ["commit", "--no-verify", "--message=state"],
    ):
        subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@contextmanager
def argocd(
    plugin_folder: Path | None = None, repo_server_flags: Sequence[str] = (), syncs: bool = False
) -> Iterator[ArgoCd]:
    """`plugin_folder` holds the plugin.yaml of a sidecar to run beside the repo server. `syncs` adds controllers."""
    if syncs and [name for _, name in socket.if_nameindex() if _is_up(name)] != ["lo"]:
        raise SystemExit("the controller listens on every address, so run this under `unshare --net`")
    with ExitStack() as stack:
        home, kubernetes = Path(stack.enter_context(tempfile.TemporaryDirectory())), stack.enter_context(api_server())
        _install(kubernetes)
        (home / "kubeconfig").write_text(json.dumps(kubernetes.kubeconfig("argocd")))
        folders = ("TMPDIR", "ARGOCD_TLS_DATA_PATH", "ARGOCD_SSH_DATA_PATH", "ARGOCD_PLUGINSOCKFILEPATH")
        env = os.environ | dict.fromkeys(folders, str(home)) | {"KUBECONFIG": str(home / "kubeconfig")}
        env |= {"ARGOCD_FAKE_IN_CLUSTER": "true", "ARGOCD_GPG_ENABLED": "false"}

        def start(command: list[str], component: str = "") -> None:
            # The one binary is every component of Argo CD, by this name.
            named, quiet = env | {"ARGOCD_BINARY_NAME": component}, subprocess.DEVNULL
            process = stack.enter_context(subprocess.Popen(command, cwd=home, env=named, stdout=quiet, stderr=quiet))
            stack.callback(process.kill)

        def listening_on(port: int) -> list[str]:
            addresses = ["--address=127.0.0.1", "--metrics-address=127.0.0.1", f"--redis=127.0.0.1:{redis}"]
            return ["argocd", *addresses, f"--port={port}", f"--metrics-port={free_port()}"]

        redis, repo_server, api = free_port(), free_port(), free_port()
        start(["redis-server", "--bind", "127.0.0.1", "--port", str(redis), "--save", ""])
        if plugin_folder:
            start(["argocd", f"--config-dir-path={plugin_folder}"], "argocd-cmp-server")
            _wait_until(lambda: any(home.glob("*.sock")))
        start([*listening_on(repo_server), *repo_server_flags], "argocd-repo-server")
        _wait_until(lambda: _accepts(repo_server))
        start(
            [*listening_on(api), "--insecure", "--disable-auth", f"--repo-server=127.0.0.1:{repo_server}"],
            "argocd-server",
        )
        if syncs:
            flags = [f"--redis=127.0.0.1:{redis}", f"--repo-server=127.0.0.1:{repo_server}", "--app-resync=0"]
            start(["argocd", *flags, f"--metrics-port={free_port()}"], "argocd-application-controller")
            start(["argocd", f"--argocd-repo-server=127.0.0.1:{repo_server}"], "argocd-applicationset-controller")
        server = ArgoCd(kubernetes, api)
        _wait_until(lambda: _accepts(api) and server.application_names() == [])
        yield server


def _install(kubernetes: ApiServer) -> None:
    _create(kubernetes, "/api/v1/namespaces", {"metadata": {"name": "argocd"}})
    anything = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    for kind in ("Application", "ApplicationSet", "AppProject"):
        plural, versions = (
            kind.lower() + "s",
            [{"name": "v1alpha1", "served": True, "storage": True, "schema": anything}],
        )
        versions[0] |= {"subresources": {"status": {}}} if kind == "ApplicationSet" else {}
        spec = {"group": "argoproj.io", "scope": "Namespaced", "names": {"kind": kind, "plural": plural}}
        _create(
            kubernetes, CRDS, {"metadata": {"name": f"{plural}.argoproj.io"}, "spec": spec | {"versions": versions}}
        )
        kubernetes.wait_for(f"{OBJECTS}/{plural}", 200)
    for plural, name, content in (
        ("configmaps", "argocd-cm", {}),
        ("secrets", "argocd-secret", {"stringData": {"server.secretkey": secrets.token_hex()}}),
    ):
        metadata = {"name": name, "labels": {"app.kubernetes.io/part-of": "argocd"}}
        _create(kubernetes, f"/api/v1/namespaces/argocd/{plural}", {"metadata": metadata, **content})
    allowed = {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]}
    allowed["clusterResourceWhitelist"] = [{"group": "*", "kind": "*"}]
    project = {"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": {"name": "default"}}
    _create(kubernetes, f"{OBJECTS}/appprojects", project | {"spec": allowed})


def _create(kubernetes: ApiServer, path: str, obj: Object) -> None:
    status, answer, _ = kubernetes.call("POST", path, obj)
    if status != 201:
        raise SystemExit(f"the API server refused {obj['metadata']['name']}: {answer.get('message')}")


def _is_up(interface: str) -> bool:
    return "UP" in subprocess.run(["ip", "-o", "link", "show", interface], capture_output=True, text=True).stdout


def _accepts(port: int) -> bool:
    try:
        socket.create_connection(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def _wait_until(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("Argo CD did not become ready")
        time.sleep(0.03)
