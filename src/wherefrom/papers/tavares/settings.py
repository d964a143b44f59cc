"""The settings of Tavares's methods. Each takes only those that can change its answers."""

from dataclasses import dataclass

from wherefrom.papers.accuracy import AccuracySettings
from wherefrom.papers.settings import bounded


@dataclass(frozen=True, kw_only=True)
class TavaresSettings(AccuracySettings):
    remove_stop_words: bool = True
    remove_camera_tags: bool = True
    add_lower_case: bool = True
    owner_fallback: bool = True
    top_photos: int | None = bounded(None, least=1, most=1_000_000)
    remove_outliers: bool = False
    outlier_factor: float = bounded(3.0, least=1)
    tag_clusters: int | None = bounded(None, least=1)
    embedding_size: int = bounded(64, least=1, most=1024)
    seed: int = bounded(0, least=0)


@dataclass(frozen=True, kw_only=True)
class AreaSettings(TavaresSettings):
    max_area_km2: float = bounded(62_500.0, least=0)


@dataclass(frozen=True, kw_only=True)
class ConcaveSettings(AreaSettings):
    concave_ratio: float = bounded(0.0, least=0, most=1)


@dataclass(frozen=True, kw_only=True)
class TopSettings(AreaSettings):
    top_photos: int = bounded(100, least=1, most=1_000_000)


@dataclass(frozen=True, kw_only=True)
class ColourSettings(TopSettings):
    colour_scale: float = bounded(1.0, above=0, most=1e6)
