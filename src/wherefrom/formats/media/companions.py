"""Files other than XMP that describe a photo, such as the JSON in an export."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from wherefrom.formats.media.scanning import FileReader
from wherefrom.formats.media.walking import Listing


@dataclass(frozen=True)
class CompanionKind:
    """A companion fills in what the photo and its sidecars leave empty, and is cached like them."""

    pair: Callable[[Sequence[Listing]], Mapping[str, str]]
    """From every folder of the library: the path of each media file's companion, by the file's path."""
    read: FileReader
    """Gives `problems` instead of raising."""
