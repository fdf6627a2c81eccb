"""A real API server, with its etcd."""

import json
import secrets
import socket
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPSConnection
from pathlib import Path
from typing import Any

CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


class ApiServer:
    def __init__(self, port: int, token: str, certificate: Path) -> None:
        self.token, self.port, self.certificate = token, port, certificate
        self.connection = HTTPSConnection("127.0.0.1", port, context=ssl.create_default_context(cafile=certificate))

    def call(self, method: str, path: str, body: Any = None) -> tuple[int, Any, list[str]]:
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        headers |= {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        self.connection.close()
        self.connection.request(method, path, None if body is None else json.dumps(body), headers)
        response = self.connection.getresponse()
        answer = json.load(response) if response.headers.get_content_type() == "application/json" else {}
        return response.status, answer, response.headers.get_all("Warning") or []

    def kubeconfig(self, namespace: str) -> dict[str, Any]:
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": str(self.certificate)}
        return {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test", "namespace": namespace}}],
            "current-context": "test",
        }

    @contextmanager
    def controller(self, program: str, *flags: str) -> Iterator[None]:
        """Runs kube-scheduler or kube-controller-manager against this server. It opens no port of its own."""
        config = self.certificate.with_name("kubeconfig")
        config.write_text(json.dumps(self.kubeconfig("default")))
        command = [program, f"--kubeconfig={config}", "--leader-elect=false", "--secure-port=0", *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
            try:
                yield
            finally:
                process.kill()

    def wait_for(self, path: str, status: int) -> None:
        for _ in range(300):
            try:
                if self.call("GET", path)[0] == status:
                    return
            except OSError:
                pass
            time.sleep(0.2)
        raise SystemExit(f"the API server never answered {status} for {path}")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def api_server(more_flags: dict[str, str] | None = None) -> Iterator[ApiServer]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        key, certificate, token, port = home / "key", home / "certificate", secrets.token_hex(), free_port()
        etcd, peer = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        (home / "tokens").write_text(f"{token},admin,1,system:masters\n")
        request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test", "-keyout", str(key)]
        request += ["-out", str(certificate), "-addext", "subjectAltName=IP:127.0.0.1"]
        subprocess.run(["openssl", *request], check=True, capture_output=True)
        flags = {
            "etcd": {"data-dir": home / "etcd", "listen-client-urls": etcd, "advertise-client-urls": etcd}
            | {"listen-peer-urls": peer, "initial-advertise-peer-urls": peer, "initial-cluster": f"default={peer}"},
            "kube-apiserver": {"etcd-servers": etcd, "secure-port": port, "token-auth-file": home / "tokens"}
            | {"bind-address": "127.0.0.1", "advertise-address": "127.0.0.1", "endpoint-reconciler-type": "none"}
            | {"tls-cert-file": certificate, "tls-private-key-file": key, "service-account-issuer": "test"}
            | {"service-account-key-file": key, "service-account-signing-key-file": key}
            | {"service-cluster-ip-range": "10.0.0.0/20"}
            | (more_flags or {}),
        }
        for program, options in flags.items():
            command = [program, *(f"--{name}={value}" for name, value in options.items())]
            process = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
        server = ApiServer(port, token, certificate)
        server.wait_for(CRDS, 200)
        yield server
