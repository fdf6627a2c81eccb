"""How an install's controller is set up, whether its chart was rendered or only sketched."""

from typing import NamedTuple

from karplint.clusters.group import Group
from karplint.karpenter import releases
from karplint.kube import KeyPath, Object, as_text, dig, entries, mapping, string
from karplint.model import Cause, Manifest, Reach
from karplint.model.account import ANY
from karplint.sources.installs import Install

_POD: KeyPath = ("spec", "template", "spec")
_ROLE: KeyPath = ("annotations", "eks.amazonaws.com/role-arn")
_OLD_NAMES = {"interruptionQueue": "interruptionQueueName"}


class ControllerSetting(NamedTuple):
    value: str
    """Empty if it is not set."""
    manifest: Manifest
    path: KeyPath


class Controller:
    def __init__(self, install: Install, group: Group) -> None:
        self.install, self.manifest, self._group = install, install.manifest, group
        self._values = install.manifest.origin.values

    @property
    def cluster_name(self) -> ControllerSetting:
        return self.setting("clusterName", "CLUSTER_NAME")

    @property
    def queue(self) -> ControllerSetting:
        return self.setting("interruptionQueue", "INTERRUPTION_QUEUE")

    @property
    def is_fully_read(self) -> bool:
        """False if something that was not read may give it further settings."""
        is_installed = not self.manifest.bundle.has_a_doubt(Cause.NOT_INSTALLED)
        return is_installed and not self.manifest.is_in_doubt(Reach.VALUES | Reach.BLANKS | Reach.SETTINGS)

    def setting(self, key: str, variable: str) -> ControllerSetting:
        """By its key under the chart's `settings`, and by its variable."""
        holder: Object = self.manifest.obj if self._values is None else {"values": self._values}
        at = self.install.container_path if self._values is None else ("values", "controller")
        for path, given in reversed(list(entries(holder, *at, "env"))):
            if given.get("name") == variable:
                return ControllerSetting(
                    ANY if "valueFrom" in given else as_text(given.get("value")), self.manifest, (*path, "value")
                )
        old = ("settings", "aws", _OLD_NAMES.get(key, key))
        is_old = self.install.release in releases.READS_SETTINGS_AWS and dig(self._values, *old)
        return self._value(*(old if is_old else ("settings", key)))

    @property
    def service_account(self) -> ControllerSetting:
        if self._values is None:
            path = (*_POD, "serviceAccountName")
            return ControllerSetting(string(self.manifest.obj, *path) or ANY, self.manifest, path)
        named, is_made = (
            self._value("serviceAccount", "name"),
            dig(self._values, "serviceAccount", "create") is not False,
        )
        return named._replace(value=named.value or (self.manifest.name if is_made else "default"))

    @property
    def role(self) -> ControllerSetting:
        """The ARN in the annotation of its ServiceAccount. Unknown if that was not seen."""
        given = dig(self._values, "serviceAccount")
        if self._values is not None and dig(given, "create") is not False:
            is_unknown = type(given) is str or type(dig(given, "annotations")) is str
            found = self._value("serviceAccount", *_ROLE)
            return found._replace(value=ANY) if is_unknown else found
        identity = ("", "ServiceAccount", self.manifest.namespace, self.service_account.value)
        for account in self._group.by_identity.get(identity, [])[:1]:
            return ControllerSetting(string(account.obj, "metadata", *_ROLE), account, ("metadata", *_ROLE))
        return ControllerSetting(ANY, self.manifest, ())

    @property
    def pod(self) -> tuple[Object, KeyPath]:
        """The fields that decide where it runs, and the path to them."""
        return mapping(self.manifest.obj, *_POD), _POD if self._values is None else ("values",)

    def sets(self, field: str) -> bool:
        """Whether a field of its pod is written anywhere, and is not just the chart's default."""
        return field in (self.pod[0] if self._values is None else self._values)

    def _value(self, *path: str | int) -> ControllerSetting:
        return ControllerSetting(as_text(dig(self._values, *path)), self.manifest, ("values", *path))
