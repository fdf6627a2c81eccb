"""What helmfile uninstalls."""

from karplint.model import Bundle
from karplint.sources.deployers.deployer import Aftermath, Deployer


class Helmfile(Deployer):
    name = "helmfile"
    has_many_bundles_in_a_source = True
    way_to_skip_crds = "--skip-crds"

    def why_installed(self, release: Bundle, after: Aftermath) -> str:
        return "helmfile uninstalls a release only if it is listed with installed: false"
