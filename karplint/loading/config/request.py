"""What the user asked for."""

from dataclasses import dataclass, field

from karplint.sources.workspace import RenderOptions


@dataclass(frozen=True, eq=False, repr=False)
class Request:
    paths: tuple[str, ...] = (".",)
    karpenter_version: str | None = None
    kubernetes_version: str | None = None
    config: str | None = None
    isolated: bool = False
    cluster: str | None = None
    base: str | None = None
    live: str | None = None
    crds: tuple[str, ...] = ()
    staged: bool = False
    """Read Git's index in place of the work tree. Without a `base`, it is compared with HEAD."""
    only_new: bool = False
    """Leave out the findings that the base has too."""
    verbose: bool = False
    needs_edits: bool = False
    """The caller will apply or show the fixes, so each finding must come with its edit."""
    whole_repository: bool = False
    """Read the rest of the repository for a folder too, as is done for a file."""
    render: RenderOptions = field(default_factory=RenderOptions)
    variable_files: tuple[str, ...] = ()
    """Absolute."""
    variables: tuple[str, ...] = ()
    """Terraform's, each as NAME=VALUE."""
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    rule_folders: tuple[str, ...] = ()
    fail_on: str | None = None
    baseline: str | None = None
    """Empty for none; None for the configured one."""
