"""Has a real Argo CD sync the repositories of generated/sync_faults.py, before and after `karplint check --fix`.

unshare --net python tools/compare_fixes.py [SCENARIO...]

Kubernetes' own controllers scale and aggregate. There is no kubelet and no cert-manager, so this tool ends each Job
that got a pod, and injects each caBundle.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from generated.sync_faults import SCENARIOS, written
from real.argocd import OBJECTS, ArgoCd, argocd, commit
from real.kubernetes import ApiServer

from karplint.kube import Object, annotation, dig, sequence, string
from karplint.kube.yaml.reader import read_documents

_CONTROLLERS = "--controllers=horizontalpodautoscaling,clusterrole-aggregation,job"
_WEBHOOKS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
_SECONDS_TO_SETTLE = 45


def apply(folder: Path, server: ApiServer) -> None:
    commit(folder)
    server.call("POST", "/api/v1/namespaces", {"metadata": {"name": folder.name}})
    for obj in (document.data for document in read_documents((folder / "top.yaml").read_text()) if document.data):
        path = f"{OBJECTS}/{obj['kind'].lower()}s"
        if server.call("POST", path, obj)[0] == 409:
            server.call("PATCH", f"{path}/{obj['metadata']['name']}", obj)


def stand_in_for_what_is_missing(server: ApiServer) -> None:
    for pod in server.call("GET", "/api/v1/pods")[1]["items"]:
        path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
        server.call("PATCH", path, {"status": {"phase": "Succeeded"}})
    for one in server.call("GET", _WEBHOOKS)[1]["items"]:
        if annotation(one, "cert-manager.io/inject-ca-from"):
            one["webhooks"][0]["clientConfig"]["caBundle"] = "aW5qZWN0ZWQ="
            server.call("PUT", f"{_WEBHOOKS}/{one['metadata']['name']}?fieldManager=cainjector", one)


def status_of(application: Object) -> str:
    status = application.get("status", {})
    errors = [one["type"] for one in sequence(status, "conditions") if one["type"].endswith("Error")]
    phase = string(status, "operationState", "phase")
    if errors or phase in ("Succeeded", ""):
        return errors[0] if errors else string(status, "sync", "status")
    return "still syncing" if phase == "Running" and not dig(status, "operationState", "retryCount") else "Failed"


def statuses(folders: list[Path], argo_cd: ArgoCd) -> dict[str, set[str]]:
    """Of the Applications of each repository, a while after each has synced by itself."""
    server = argo_cd.kubernetes
    for folder in folders:
        apply(folder, server)
    deadline = time.monotonic() + _SECONDS_TO_SETTLE + len(folders)
    while time.monotonic() < deadline:
        stand_in_for_what_is_missing(server)
        time.sleep(2)
    found: dict[str, set[str]] = {}
    for name in argo_cd.application_names():
        application = argo_cd.refreshed(name)
        found.setdefault(Path(application["spec"]["source"]["repoURL"]).name, set()).add(status_of(application))
    return {folder.name: found.get(folder.name, {"no Application"}) for folder in folders}


def main() -> None:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    names, wrong = sys.argv[1:] or list(SCENARIOS), 0
    with tempfile.TemporaryDirectory() as scratch:
        before = [written(SCENARIOS[name], Path(scratch, f"s{number}-before")) for number, name in enumerate(names)]
        fixable = {name: Path(scratch, f"s{number}-fixed") for number, name in enumerate(names)}
        fixable = {name: one for name, one in fixable.items() if SCENARIOS[name].rule and SCENARIOS[name].has_a_fix}
        for name, folder in fixable.items():
            command: list[str | Path] = [
                sys.executable,
                "-m",
                "karplint",
                "check",
                "--fix",
                "--no-cache",
                written(SCENARIOS[name], folder),
            ]
            subprocess.run(command, capture_output=True)
        with argocd(syncs=True) as argo_cd, argo_cd.kubernetes.controller("kube-controller-manager", _CONTROLLERS):
            real = statuses([*before, *fixable.values()], argo_cd)
    for name, folder in zip(names, before, strict=True):
        first, then = real[folder.name], real[fixable[name].name] if name in fixable else set()
        is_right = (first == {"Synced"}) != bool(SCENARIOS[name].rule) and then <= {"Synced"}
        wrong += not is_right
        print(
            f"{'' if is_right else 'WRONG '}{name}: {sorted(first)}"
            + (f", and once fixed {sorted(then)}" if then else "")
        )
    print(f"{len(names) - wrong} of {len(names)} as karplint says, with {len(fixable)} fixes")
    sys.exit(int(bool(wrong)))


if __name__ == "__main__":
    main()
