"""Label selectors."""

from karplint.kube.objects import Object, entries, mapping, sequence, string


def selector_terms(selector: Object) -> list[Object]:
    """A label selector as one list of expressions."""
    terms = [
        {"key": key, "operator": "In", "values": [value]} for key, value in mapping(selector, "matchLabels").items()
    ]
    return terms + [expression for _, expression in entries(selector, "matchExpressions")]


def selects(selector: Object, labels: Object) -> bool:
    return all(meets(labels, term) for term in selector_terms(selector))


def meets(labels: Object, term: Object) -> bool:
    value = labels.get(string(term, "key"))
    is_listed = value is not None and value in sequence(term, "values")
    outcomes = {"In": is_listed, "NotIn": not is_listed, "Exists": value is not None}
    return outcomes.get(string(term, "operator"), value is None)
