"""What is known of the common add-ons, whose charts are not in the repository. CONTRIBUTING.md has the method."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from karplint.kube import KeyPath, Object, as_text, dig, has_placeholder, string
from karplint.model import UnfetchedChart
from karplint.sources.argocd.release import Version

_NEWEST: Version = (10**6,)


class Certificate(NamedTuple):
    """An object of a chart whose certificates are made anew at each render."""

    api_version: str
    kind: str
    name: str
    paths: tuple[KeyPath, ...]


class AddOn(NamedTuple):
    publisher: str
    """A part of its repository's address. Others publish charts of the same name."""
    checked_to: Version
    groups: tuple[str, ...] = ()
    """The API groups of its CRDs."""
    switches: tuple[str, ...] = ()
    """The values that turn its CRDs off, or at least the large one."""
    is_off_by_default: bool = False
    has_a_crds_folder: bool = False
    large_crd: str = ""
    large_from: Version = ()
    large_until: Version = (*_NEWEST, 1)
    certificates: Callable[[Object], list[Certificate]] = lambda _values: []


def _of_the_load_balancer_controller(values: Object) -> list[Certificate]:
    if values.get("enableCertManager") or all(dig(values, "webhookTLS", key) for key in ("caCert", "cert", "key")):
        return []
    prefix = string(values, "nameOverride")[:42].removesuffix("-") or "aws-load-balancer"
    bundle = (("webhooks", 0, "clientConfig", "caBundle"),)
    return [
        _secret(f"{prefix}-tls", "ca.crt", "tls.crt", "tls.key"),
        Certificate("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", f"{prefix}-webhook", bundle),
        Certificate("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", f"{prefix}-webhook", bundle),
    ]


def _of_cilium(values: Object) -> list[Certificate]:
    is_off = any(_is_off(values, key) for key in ("hubble.enabled", "hubble.tls.enabled", "hubble.tls.auto.enabled"))
    has_own = _value(values, "hubble.tls.server.existingSecret") or _value(values, "hubble.tls.server.cert")
    if is_off or has_own or _value(values, "hubble.tls.auto.method") not in (None, "helm"):
        return []
    relay = ["hubble-relay-client-certs"] if _value(values, "hubble.relay.enabled") else []
    has_an_authority = _value(values, "tls.ca.cert") and _value(values, "tls.ca.key")
    keys = ("tls.crt", "tls.key") if has_an_authority else ("ca.crt", "tls.crt", "tls.key")
    signed = [_secret(name, *keys) for name in ("hubble-server-certs", *relay)]
    return signed if has_an_authority else [_secret("cilium-ca", "ca.crt", "ca.key"), *signed]


def _secret(name: str, *keys: str) -> Certificate:
    return Certificate("v1", "Secret", name, tuple(("data", key) for key in keys))


_TABLE = {
    "kube-prometheus-stack": AddOn(
        "prometheus-community",
        (88, 5, 3),
        ("monitoring.coreos.com",),
        ("crds.enabled",),
        has_a_crds_folder=True,
        large_crd="prometheuses.monitoring.coreos.com",
        large_from=(20,),
    ),
    "prometheus-operator-crds": AddOn(
        "prometheus-community",
        (31, 0, 1),
        ("monitoring.coreos.com",),
        ("crds.prometheuses.enabled",),
        large_crd="prometheuses.monitoring.coreos.com",
        large_from=(1, 1),
    ),
    "external-secrets": AddOn(
        "external-secrets",
        (2, 9, 0),
        ("external-secrets.io", "generators.external-secrets.io"),
        ("installCRDs",),
        large_crd="secretstores.external-secrets.io",
        large_from=(0, 19),
    ),
    "kyverno": AddOn(
        "kyverno",
        (3, 9, 0),
        ("kyverno.io",),
        ("installCRDs", "crds.install", "crds.groups.kyverno.clusterpolicies"),
        large_crd="clusterpolicies.kyverno.io",
        large_from=(2, 6),
    ),
    # From 9.4.12 its CRDs ask for server-side apply themselves. Argo CD's own kinds are there before any sync.
    "argo-cd": AddOn(
        "argoproj",
        (10, 1, 1),
        switches=("crds.install",),
        large_crd="applicationsets.argoproj.io",
        large_from=(9, 4),
        large_until=(9, 4, 12),
    ),
    "cert-manager": AddOn(
        "jetstack", (1, 21, 1), ("cert-manager.io",), ("installCRDs", "crds.enabled"), is_off_by_default=True
    ),
    "aws-load-balancer-controller": AddOn(
        "eks",
        (3, 5, 0),
        ("elbv2.k8s.aws",),
        has_a_crds_folder=True,
        certificates=_of_the_load_balancer_controller,
    ),
    # Its operator makes its CRDs, and a cluster has a network before it has Argo CD.
    "cilium": AddOn("cilium", (1, 20, 0), certificates=_of_cilium),
}


class Installed(NamedTuple):
    chart: UnfetchedChart
    facts: AddOn

    @property
    def version(self) -> Version:
        """For a range, the highest that it allows."""
        if match := re.fullmatch(
            r"([v=^~]?) ?v?(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,4}))?(\.[x*]|-.*)*", self.chart.version
        ):
            numbers = tuple(int(part) for part in match.groups()[1:4] if part)
            fixed = numbers[: {"^": 1 + (numbers[0] == 0), "~": 2}.get(match[1], 3)]
            return fixed if len(fixed) == 3 else (*fixed, *_NEWEST)
        return _NEWEST if self.chart.version in ("*", "x") or re.fullmatch(r">=? ?[\d.]+", self.chart.version) else ()

    @property
    def assumption(self) -> str:
        checked = ".".join(map(str, self.facts.checked_to))
        return f"The chart is assumed to be like its version {checked}." if self.version > self.facts.checked_to else ""

    @property
    def groups(self) -> tuple[str, ...]:
        return self.facts.groups if self._has_its_crds else ()

    @property
    def large_crd(self) -> str:
        """The name of a CRD that is too large for client-side apply."""
        facts, marks = (
            self.facts,
            as_text(dig(self.chart.values, "crds", "annotations", "argocd.argoproj.io/sync-options")),
        )
        is_marked = not facts.has_a_crds_folder and re.search(r"(ServerSideApply|Replace)=true", marks)
        is_large = self.version and facts.large_from <= self.version < facts.large_until
        return facts.large_crd if is_large and self._has_its_crds and not is_marked else ""

    @property
    def _has_its_crds(self) -> bool:
        facts, values = self.facts, self.chart.values
        if (facts.has_a_crds_folder and self.chart.skips_crds) or has_placeholder(
            [_value(values, key) for key in facts.switches]
        ):
            return False
        if facts.is_off_by_default:
            return any(as_text(_value(values, key)) == "true" for key in facts.switches)
        return not any(_is_off(values, key) for key in facts.switches)


def among(charts: list[UnfetchedChart]) -> Iterator[Installed]:
    """Only those whose values were all read."""
    for chart in charts:
        facts = _TABLE.get(chart.name)
        if facts and chart.has_all_values and facts.publisher in chart.address.removesuffix(f"/{chart.name}"):
            yield Installed(chart, facts)


def is_known(chart: UnfetchedChart) -> bool:
    return any(among([chart]))


def _value(values: Object, key: str) -> Any:
    return dig(values, *key.split("."))


def _is_off(values: Object, key: str) -> bool:
    return as_text(_value(values, key)) == "false"
