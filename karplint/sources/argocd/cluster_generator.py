"""The parameters that a cluster generator gives."""

from collections.abc import Sequence

from karplint.kube import Object, entries, is_placeholder, mapping, sequence, string
from karplint.kube.selectors import meets, selector_terms
from karplint.sources.argocd.parameters import ClusterSelection, Parameters
from karplint.sources.argocd.registration import LOCAL_NAME, LOCAL_SERVER, SECRET_TYPE, Registration
from karplint.sources.argocd.template_functions import normalize

_NO_SECRET = "The cluster that Argo CD runs in has no Secret here. It is assumed to go by the name in-cluster."
_OWN_ARGOCD = "Several Secrets name the cluster that Argo CD runs in, so each is assumed to have an Argo CD of its own."


def generate(selector: Object, known: Sequence[Registration], as_nested: bool) -> list[Parameters]:
    """Where no known cluster is selected, one set of placeholders stands for those that are registered elsewhere."""
    description, terms = describe(selector), selector_terms(selector)
    others = frozenset(cluster.name for cluster in known if not cluster.guess)
    unknown = Parameters({}, needs=description, selection=ClusterSelection(description, "", selector, others))
    if any(description in cluster.destinations for cluster in known):
        return [unknown._replace(selection=ClusterSelection(description))]
    verdicts = [(cluster, _is_selected(cluster, terms)) for cluster in known]
    selected = [cluster for cluster, verdict in verdicts if verdict and cluster.name]
    if not terms and any(cluster.secret for cluster in selected) and not any(one.is_local for one in known):
        selected.append(Registration(LOCAL_NAME, LOCAL_SERVER, guess=_NO_SECRET))
    has_several_hubs = sum(cluster.is_local for cluster in selected) > 1
    found = [_parameters(cluster, description, as_nested, has_several_hubs) for cluster in selected]
    is_incomplete = any(verdict is None or (verdict and not cluster.name) for cluster, verdict in verdicts)
    return [*found, unknown] if is_incomplete or not found else found


def describe(selector: Object, more_terms: Sequence[str] = ()) -> str:
    """Names the clusters that a generator would find, so that equal selectors meet."""
    terms = [f"{key}={value}" for key, value in mapping(selector, "matchLabels").items()]
    for _, term in entries(selector, "matchExpressions"):
        terms.append(f"{term.get('key')} {term.get('operator')} {','.join(map(str, sequence(term, 'values')))}".strip())
    return "clusters with " + ", ".join(sorted({*terms, *more_terms})) if terms or more_terms else "all clusters"


def _is_selected(cluster: Registration, terms: list[Object]) -> bool | None:
    """None if that depends on a placeholder."""
    if cluster.guess and terms:
        return False
    labels = {SECRET_TYPE: "cluster", **cluster.labels}
    open_terms = [
        term for term in terms if any(map(is_placeholder, [labels.get(string(term, "key")), *sequence(term, "values")]))
    ]
    return all(meets(labels, term) for term in terms if term not in open_terms) and (None if open_terms else True)


def _parameters(cluster: Registration, description: str, as_nested: bool, has_several_hubs: bool) -> Parameters:
    values: Object = {"name": cluster.name, "server": cluster.server, "project": cluster.project}
    values["nameNormalized"] = normalize(cluster.name)
    parts = {"labels": dict(cluster.labels), "annotations": dict(cluster.annotations)}
    if as_nested:
        values["metadata"] = {part: pairs for part, pairs in parts.items() if pairs}
    else:
        values |= {f"metadata.{part}.{key}": value for part, pairs in parts.items() for key, value in pairs.items()}
    is_a_hub = has_several_hubs and cluster.is_local
    address = cluster.secret.address() if cluster.secret else None
    return Parameters(
        values,
        (address,) if address else (),
        needs="" if cluster.secret else cluster.name,
        selection=ClusterSelection(description, cluster.name if is_a_hub else ""),
        guess=_OWN_ARGOCD if is_a_hub else cluster.guess,
    )
