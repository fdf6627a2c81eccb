"""What Terraform destroys, keeps and replaces."""

from karplint.model import Bundle, Manifest
from karplint.sources.deployers.deployer import Aftermath, Deployer, Loss
from karplint.sources.terraform import addresses

KEEP_IT_THROUGH_A_NEW_VERSION = (
    "first apply it with apply_only = true, or forget it with a removed block and import it at a new address"
)


class Terraform(Deployer):
    name = "Terraform"
    has_many_bundles_in_a_source = True
    way_to_skip_crds = "skip_crds = true"
    way_to_fill_a_variable = "read the file with templatefile"

    def why_kept(self, earlier: Manifest, after: Aftermath) -> str:
        if earlier.bundle.is_a_helm_release:
            return super().why_kept(earlier, after)
        why = earlier.bundle.installation.why_never_deleted
        return why and f"{earlier.bundle.label} {why}"

    def passes_over(self, left_alone: Bundle, earlier: Bundle) -> bool:
        is_below = left_alone.kind is earlier.kind and addresses.covers(left_alone.label, earlier.label)
        return is_below or super().passes_over(left_alone, earlier)

    def is_the_same_owner(self, earlier: Bundle, later: Bundle) -> bool:
        return later.kind is earlier.kind and addresses.leads_to(
            earlier.label, later.label, later.lineage()[0].root.moved
        )

    def loss_to_another_owner(self, earlier: Bundle, later: Bundle, is_taken_over: bool) -> Loss | None:
        if later.kind is not earlier.kind:
            return Loss(f"Terraform destroys {earlier.label}", "add a removed block for it, with destroy = false")
        why = f"Terraform destroys {earlier.label}, as no moved block leads to {later.label}"
        help = f"add a moved block from {earlier.label} to {later.label}"
        return Loss(why, help) if earlier.installation.identity else None

    def loss_in_place(self, old: Manifest, new: Manifest) -> Loss | None:
        later = new.bundle
        if loss := super().loss_in_place(old, new):
            return loss
        if later.installation.is_recreated:
            return Loss(f"Terraform replaces {later.label}", "find what forces the replacement in `terraform plan`")
        if later.installation.is_recreated_on_edit and old.obj != new.obj:
            return Loss(f"Terraform replaces {later.label}, as it has force_new", "remove force_new")
        return None

    def way_to_change(self, setting: str) -> str:
        return KEEP_IT_THROUGH_A_NEW_VERSION if setting == "apiVersion" else super().way_to_change(setting)
