"""What a release takes from its templates and from its helmfile, and whether a selector takes the release."""

from karplint.kube import Object, as_text, clone, entries, mapping, sequence, string
from karplint.sources.helmfile.merging import with_settings
from karplint.sources.programs import PastALimit, RenderError

_MOST_TEMPLATES = 1000


def completed(release: Object, settings: Object) -> Object:
    """A copy. Raises RenderError."""
    named = {string(parent, "template") for _, parent in entries(release, "inherit")}
    defaults = sequence(settings, "defaultInherit") or list(filter(None, [string(settings, "defaultInherit")]))
    parents = [*({"template": name} for name in defaults if str(name) not in named), *sequence(release, "inherit")]
    result = clone(_inherited(release | {"inherit": parents}, mapping(settings, "templates"), (), []))
    result["labels"] = mapping(result, "labels") | mapping(settings, "commonLabels")
    return result


def _inherited(own: Object, templates: Object, above: tuple[str, ...], taken: list[str]) -> Object:
    result: Object = {}
    for _, parent in entries(own, "inherit"):
        taken.append(name := string(parent, "template").strip())
        if name in above or len(taken) > _MOST_TEMPLATES or len(above) > 50:
            raise PastALimit("its templates inherit from each other in a loop, or are too many")
        if name not in templates:
            raise RenderError(f"it inherits the template {name[:80]!r}, which is not defined")
        inherited = _inherited(mapping(templates, name), templates, (*above, name), taken)
        kept = {key: value for key, value in inherited.items() if key not in sequence(parent, "except")}
        result = with_settings(result, kept, appends=True)
    return with_settings(result, {key: value for key, value in own.items() if key != "inherit"}, appends=True)


def labels_of(release: Object) -> dict[str, str]:
    """With those that helmfile adds."""
    built_in = {key: string(release, key).rpartition("/")[2] for key in ("name", "namespace", "chart")}
    return {key: as_text(value) for key, value in mapping(release, "labels").items()} | built_in


def is_selected(release: Object, selectors: list[str]) -> bool:
    labels = labels_of(release)

    def holds(term: str) -> bool:
        key, _, value = term.strip().partition("=")
        return labels.get(key[:-1]) != value if key.endswith("!") else labels.get(key) == value

    return not selectors or any(all(map(holds, selector.split(","))) for selector in selectors)
