"""The words that every layer shares: texts, manifests, bundles and doubts."""

from karplint.model.doubts import (
    DECLARE_THE_CLUSTERS,
    OFFER_OF_INIT,
    Cause,
    Doubt,
    Hidden,
    Reach,
    Relevance,
    severity_of,
)
from karplint.model.manifest import (
    ARGOCD_FINALIZER,
    Bundle,
    Identity,
    Installation,
    InvalidSetting,
    Manifest,
    Origin,
    SourceKind,
    TemplateResult,
    TerraformRoot,
    UnfetchedChart,
    Unstable,
    is_object,
    objects_in,
    unwrap,
)
from karplint.model.source_text import SAVE_AS_UTF_8, STDIN, Address, Position, SourceText, Splice, decode
