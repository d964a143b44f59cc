"""Which files are photos and videos, by their endings."""

RAW_ENDINGS = frozenset(
    f".{ending}"
    for ending in [
        "arw",
        "cr2",
        "cr3",
        "crw",
        "dng",
        "mrw",
        "nef",
        "nrw",
        "orf",
        "pef",
        "raf",
        "rw2",
        "rwl",
        "sr2",
        "srf",
        "srw",
    ]
)
PHOTO_ENDINGS = RAW_ENDINGS.union(
    f".{ending}"
    for ending in ["avif", "heic", "heif", "hif", "jpe", "jpeg", "jpg", "jxl", "png", "tif", "tiff", "webp"]
)
VIDEO_ENDINGS = frozenset({".3gp", ".m4v", ".mov", ".mp4"})
MEDIA_ENDINGS = PHOTO_ENDINGS | VIDEO_ENDINGS
SIDECAR_ENDING = ".xmp"


def split_name(name: str) -> tuple[str, str]:
    """A file name's stem, and its ending in lower case. Many times quicker than a `Path`."""
    stem, dot, ending = name.rpartition(".")
    return (stem, dot + ending.lower()) if dot else (name, "")


def is_media(name: str) -> bool:
    return split_name(name)[1] in MEDIA_ENDINGS
