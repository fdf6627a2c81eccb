"""The variables of Argo CD's build environment, which it substitutes in some options of a source."""

import re

from karplint.kube import has_placeholder, string
from karplint.sources.argocd.source import Source

# As Go's os.Expand reads them: ${any text}, $name, or one character that is special to a shell.
_VARIABLE = re.compile(r"\$(?:\{([^}]*)\}|([-*#$@!?0-9]|[A-Za-z_][A-Za-z0-9_]*))")
_REVISIONS = ("ARGOCD_APP_REVISION", "ARGOCD_APP_REVISION_SHORT", "ARGOCD_APP_REVISION_SHORT_8")


class Environment:
    def __init__(self, source: Source, keeps_unknown: bool = False) -> None:
        application, options = source.application, source.options
        spec = application.obj.get("spec")
        self._is_for_a_plugin = "plugin" in options
        # An Application with a placeholder in these is itself a template, and is filled in before Argo CD sees it.
        fixed_parts = [application.name, source.url, string(options, "targetRevision")]
        fixed_parts += [string(spec, "destination", key) for key in ("name", "server", "namespace")]
        self._keeps_unknown = keeps_unknown or has_placeholder(fixed_parts)
        self._values = {
            "$": "$",
            "ARGOCD_APP_NAME": application.name,
            "ARGOCD_APP_NAMESPACE": string(spec, "destination", "namespace"),
            "ARGOCD_APP_PROJECT_NAME": string(spec, "project"),
            "ARGOCD_APP_SOURCE_PATH": string(options, "path"),
            "ARGOCD_APP_SOURCE_REPO_URL": source.url,
            "ARGOCD_APP_SOURCE_TARGET_REVISION": string(options, "targetRevision"),
            **{name: f"${{{name}}}" for name in _REVISIONS},
        }
        self.assumption = ""

    def substitute(self, text: str) -> str:
        """A plugin gets its parameters as they are written."""
        return text if self._is_for_a_plugin else _VARIABLE.sub(self._value_of, text)

    def _value_of(self, use: re.Match[str]) -> str:
        name = use[2] or use[1]
        if name in self._values:
            return self._values[name]
        if self._keeps_unknown:
            return use[0]
        self.assumption = "A variable that Argo CD does not set is taken as empty, as Argo CD takes it."
        return ""
