"""The instance types of the user's own region, which are read only when a rule needs them."""

from functools import cached_property
from typing import TYPE_CHECKING

from karplint.model.source_text import Position, SourceText
from karplint.system.errors import KarplintError

if TYPE_CHECKING:
    from karplint.capacity.catalogue import Catalogue

_ADVICE = "instance-types must name the whole output of `aws ec2 describe-instance-types`"


class SavedInstanceTypes:
    def __init__(self, source: SourceText) -> None:
        self.source = source

    @cached_property
    def catalogue(self) -> "Catalogue":
        from karplint.capacity.described import DescriptionError, catalogue_of

        source = self.source
        documents = source.documents
        if source.error:
            raise KarplintError(f"{Position(source, source.error.offset)}: {source.error.message}; {_ADVICE}")
        index = next((index for index, document in enumerate(documents) if document.data is not None), None)
        if index is None:
            raise KarplintError(f"{Position(source)}: the file is empty; {_ADVICE}")
        try:
            return catalogue_of(documents[index].data, source.name)
        except DescriptionError as error:
            raise KarplintError(f"{source.locate(index, error.path)}: {error}; {_ADVICE}") from None
