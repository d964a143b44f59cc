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
    (".avif", ".gif", ".heic", ".heif", ".hif", ".jfif", ".jpe", ".jpeg", ".jpg", ".jxl"),
    (".png", ".psd", ".tif", ".tiff", ".webp"),
)
# With FFmpeg's name for each container.
VIDEO_CONTAINERS = {
    **dict.fromkeys((".3g2", ".3gp", ".m4v", ".mov", ".mp4"), "mov"),
    **dict.fromkeys((".m2ts", ".mts"), "mpegts"),
    **dict.fromkeys((".mkv", ".webm"), "matroska"),
    **dict.fromkeys((".mpeg", ".mpg"), "mpeg"),
    ".avi": "avi",
    ".wmv": "asf",
}
VIDEO_ENDINGS = frozenset(VIDEO_CONTAINERS)
MEDIA_ENDINGS = PHOTO_ENDINGS | VIDEO_ENDINGS
SIDECAR_ENDING = ".xmp"
ARCHIVE_ENDINGS = (".zip", ".tgz", ".tar", ".tar.gz", ".7z", ".rar")


def split_name(name: str) -> tuple[str, str]:
    """A file name's stem, and its ending in lower case. Many times quicker than a `Path`."""
    stem, dot, ending = name.rpartition(".")
    return (stem, dot + ending.lower()) if dot else (name, "")


def is_media(name: str) -> bool:
    return split_name(name)[1] in MEDIA_ENDINGS
