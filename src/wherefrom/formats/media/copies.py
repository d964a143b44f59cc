"""The mark on metadata that a new sidecar copied from its photo. The photo stays the authority for it."""

from hashlib import blake2b
from typing import Any

from wherefrom.formats.media.record import NOTHING, Metadata

COPY_NAMESPACE = "urn:wherefrom:copy:1/"
COPY_PREFIX = "wherefromCopy"
COPY_KEY = f"Xmp.{COPY_PREFIX}.Digests"

_TEXTS = ("title", "description", "location", "city", "state", "country", "keywords", "people", "camera")
_GROUPS = (*((name,) for name in _TEXTS), ("is_screenshot",), ("taken", "utc_offset", "is_time_fallback"))


def copy_mark(copied: Metadata) -> str:
    return " ".join(_digest(copied, names) for names in _GROUPS if getattr(copied, names[0]))


def without_copies(xmp: Any, account: Metadata) -> Metadata:
    """A value that is still as it was copied would hide a later edit of the photo."""
    digests = next((datum.toString().split() for datum in xmp if datum.key() == COPY_KEY), None)
    if not digests:
        return account
    unchanged = (name for names in _GROUPS if _digest(account, names) in digests for name in names)
    return account._replace(**{name: getattr(NOTHING, name) for name in unchanged})


def _digest(account: Metadata, names: tuple[str, ...]) -> str:
    """Programs reorder a list as they save it."""
    values = (getattr(account, name) for name in names)
    text = "\n".join("\t".join(sorted(value)) if isinstance(value, tuple) else str(value) for value in values)
    return f"{names[0]}:{blake2b(text.encode(errors='replace'), digest_size=6).hexdigest()}"
