"""The objects in ../shared/data/sync, with what a real Argo CD said of each."""

from support import DATA, documents, needs_data, rows

import karplint

pytestmark = needs_data


def differing(crds):
    results = ((row, karplint.sync(row["object"], row["mode"], crds)) for row in rows("sync/*.jsonl"))
    return [row["id"] for row, ours in results if (ours.status, ours.paths) != (row["status"], row.get("paths", []))]


def test_every_status_and_path_by_the_shipped_schemas():
    assert differing([]) == []


def test_every_status_and_path_by_the_released_crds():
    files = [*DATA.glob("other-crds/gateway-api-*/*.yaml"), *DATA.glob("crds/1.14.0/*nodepools.yaml")]
    crds = [
        crd for file in (*files, DATA / "crds/1.13.0/karpenter.k8s.aws_ec2nodeclasses.yaml") for crd in documents(file)
    ]
    assert (len(crds), differing(crds)) == (3, [])
