"""What has no recording: releases other than 1.13, several nodes at once, volumes, and pods that wait."""

import random

import pytest
from live_exports import NOW, PROTECTED, apart, blocking_budget, export, m6i_pool, node, pod
from support import requirement

import karplint
from karplint.capacity.api import Objects
from karplint.capacity.consolidation.export import Export
from karplint.capacity.consolidation.fleet import Controller, LiveFleet
from karplint.capacity.consolidation.settling import Settling
from karplint.capacity.consolidation.simulation import Simulator
from karplint.capacity.settings import Settings
from karplint.capacity.zones import Zones
from karplint.karpenter import releases


def judged(objects, name="n1", release="1.13.0", **options):
    found = karplint.consolidation(objects, release, **options)[name]
    return found.reason or found.replacement or found.action


def volume(zone):
    term = {"matchExpressions": [requirement("topology.kubernetes.io/zone", "In", zone)]}
    spec = {"nodeAffinity": {"required": {"nodeSelectorTerms": [term]}}}
    claim = {"metadata": {"name": "data", "namespace": "shop"}, "spec": {"volumeName": "disk"}}
    return [
        {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "disk"}, "spec": spec},
        {"apiVersion": "v1", "kind": "PersistentVolumeClaim", **claim},
    ]


@pytest.mark.parametrize(("other_zone", "expected"), [("a", "delete"), ("b", "m6i.large")])
@pytest.mark.parametrize("stored", [volume("a"), []], ids=["exported", "not exported"])
def test_a_pod_stays_in_the_zone_of_its_volume(other_zone, expected, stored):
    database = pod("db", "n1", volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}])
    others = [*node("n2", zone=other_zone), pod("web", "n2")]
    assert judged(export(m6i_pool(), node("n1"), database, others, stored)) == expected


def test_two_nodes_make_way_for_one_where_neither_would_go_alone():
    """Each node pays for a daemon, so one twice the size holds more than two."""
    sizes = requirement("karpenter.k8s.aws/instance-cpu", "In", "8")
    both = [*node("n1"), *node("n2"), pod("web", "n1", "7"), pod("api", "n2", "7")]
    larger = m6i_pool("larger", families=["c6a"], spec={"weight": 9}, more=[{**sizes, "values": ["16"]}])
    found = karplint.consolidation(export(m6i_pool(more=[sizes]), larger, both), "1.13.0")
    assert [(one.reason, one.goes_in_the_end) for one in found.values()] == [("nothing-cheaper", True)] * 2
    one_by_one = m6i_pool(more=[sizes], budgets=[{"nodes": "1"}])
    assert not karplint.consolidation(export(one_by_one, larger, both), "1.13.0")["n1"].goes_in_the_end


@pytest.mark.parametrize(("pods", "expected"), [(1, "m6i.large"), (40, "saves-too-little")])
def test_balanced_weighs_the_saving_against_the_pods_that_move(pods, expected):
    moving = [pod(f"web{index}", "n1", "10m") for index in range(pods)]
    full = [*node("n2", "m6i.4xlarge"), pod("big", "n2", "15890m")]
    objects = export(m6i_pool(consolidationPolicy="Balanced"), node("n1"), moving, full)
    assert judged(objects, release="1.14.1") == expected


@pytest.mark.parametrize(("release", "expected"), [("1.13.0", "delete"), ("1.14.1", "m6i.large")])
def test_from_1_14_a_node_within_its_timer_takes_no_pod(release, expected):
    objects = export(m6i_pool(), node("n1"), node("n2", last_event="11:59"), pod("web", "n1"), pod("api", "n2"))
    assert judged(objects, release=release) == expected


@pytest.mark.parametrize(("release", "expected"), [("1.13.0", "only-when-empty"), ("1.14.1", "delete")])
def test_from_1_14_pods_of_no_cost_leave_a_node_empty(release, expected):
    objects = export(m6i_pool(consolidationPolicy="WhenEmpty"), node("n1"), pod("spare", "n1", priority=-(2**25)))
    assert judged(objects, release=release) == expected


@pytest.mark.parametrize(
    ("release", "started", "expected"),
    [("1.13.0", "11:30", "pod-do-not-disrupt"), ("1.13.0", "10:30", "m6i.large"), ("1.11.0", "11:30", "m6i.large")],
)
def test_do_not_disrupt_for_a_duration(release, started, expected):
    status = {"startTime": f"2026-07-15T{started}:00Z"}
    job = pod("job", "n1", annotations={"karpenter.sh/do-not-disrupt": "1h"}, status=status)
    assert judged(export(m6i_pool(), node("n1"), job), release=release) == expected


@pytest.mark.parametrize(("release", "expected"), [("1.6.0", "m6i.large"), ("1.7.0", "pdb")])
def test_from_1_7_two_budgets_block_whatever_they_allow(release, expected):
    budgets = [blocking_budget("web", 1, name) for name in "ab"]
    assert judged(export(m6i_pool(), node("n1"), pod("web", "n1"), budgets), release=release) == expected


def test_a_pending_pod_competes_for_the_room():
    running = [*node("n1"), *node("n2"), pod("web", "n1", "1500m"), pod("api", "n2", "4")]
    waiting = pod("new", "", "3", status={"conditions": [{"type": "PodScheduled", "reason": "Unschedulable"}]})
    assert judged(export(m6i_pool(), running)) == "delete"
    assert judged(export(m6i_pool(), running, waiting)) == "m6i.large"


def test_the_setting_that_ignores_preferences():
    objects = export(m6i_pool(), *([*node(name), pod("web", name, affinity=apart("web"))] for name in ("n1", "n2")))
    assert judged(objects) == "m6i.large"
    assert judged(objects, settings={"preferencePolicy": "Ignore"}) == "delete"


def test_a_zone_that_no_pool_offers_goes_with_its_last_node():
    spread = [{"topologyKey": "topology.kubernetes.io/zone", "labelSelector": {"matchLabels": {"app": "web"}}}]
    only_a = m6i_pool(more=[requirement("topology.kubernetes.io/zone", "In", "a")])
    pods = [pod("web", name, topologySpreadConstraints=spread) for name in ("n1", "n2")]
    assert judged(export(only_a, node("n1", zone="b"), node("n2"), pods)) == "delete"


def test_every_obstacle_is_listed_in_karpenters_order():
    held = [*node("n1", last_event="11:59", annotations=PROTECTED), pod("web", "n1", "7"), blocking_budget("web")]
    found = karplint.consolidation(export(m6i_pool(consolidationPolicy="WhenEmpty"), held), "1.13.0")["n1"]
    assert (found.action, found.reason) == ("stays", "node-do-not-disrupt")
    expected = ["do-not-disrupt", "no eviction", "only when empty", "waits 5m", "no cheaper type"]
    assert [words in text for words, text in zip(expected, found.obstacles, strict=True)] == [True] * 5


def test_the_time_is_the_exports_unless_one_is_given():
    objects = export(m6i_pool(), node("n1", last_event="11:58"))
    assert [judged(objects), judged(objects, now="2026-07-15T12:10:00Z")] == ["too-recent", "delete"]


@pytest.mark.parametrize("options", [{"now": "noon"}, {"spot_share": 0}, {"spot_share": "half"}, {"zones": "a"}])
def test_a_bad_argument_is_named(options):
    with pytest.raises(karplint.KarplintError, match=next(iter(options))):
        karplint.consolidation([], "1.13.0", **options)


@pytest.mark.parametrize("seed", range(15))
def test_settling_keeps_every_pod_within_its_rules_and_can_be_taken_back(seed):
    dice, objects = random.Random(seed), export(m6i_pool())
    for number in range(12):
        objects += node(name := f"n{number}", dice.choice(["m6i.2xlarge", "m6i.4xlarge"]), zone=dice.choice("abc"))
        objects += [pod(f"app{index}", name, dice.choice(["200m", "1"])) for index in range(dice.randrange(6))]
        objects += [pod("single", name, affinity=apart("single", is_required=True))] * dice.randrange(2)
    pools = Objects(objects, releases.NEWEST, Settings()).scheduler.pools
    read = Export(objects, pools, releases.NEWEST, Settings())
    assert read.now.isoformat() == NOW.replace("Z", "+00:00")
    fleet = LiveFleet(Controller(pools, [], Zones("abc"), releases.NEWEST, read.now), read.nodes.values())

    def state():
        return {one.name: (dict(one.pods), dict(one.free)) for one in fleet.in_order}

    def settled():
        with fleet.on_trial():
            Settling(Simulator(fleet), fleet.karpenters, lambda _: False)
            return [one.copy() for one in fleet.in_order], fleet.per_hour

    before, price = state(), fleet.per_hour
    (nodes, lower), (_, again) = settled(), settled()
    assert state() == before
    assert again == pytest.approx(lower) and lower < price
    assert sum(one.pods.total() for one in nodes) == sum(obj["kind"] == "Pod" for obj in objects)
    assert all(min(one.free.values()) >= 0 for one in nodes)
    assert all(count == 1 for one in nodes for replica, count in one.pods.items() if replica.owner.name == "single")
