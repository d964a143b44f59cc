"""The settings of the three methods. Those that the paper states default to its values."""

from dataclasses import dataclass
from typing import Literal

from wherefrom.papers.base import MethodSettings, bounded


@dataclass(frozen=True, kw_only=True)
class VisualSettings(MethodSettings):
    words: int = bounded(256, least=1, most=1024)
    dimensions: int = bounded(256, least=1, most=4096)
    code_bytes: int = bounded(64, least=1, most=4096)
    candidates: int = bounded(10, least=1, most=1000)
    least_share: float = bounded(0.7, least=0, most=1)
    sample_frames: int = bounded(2048, least=1, most=20_000)
    seed: int = bounded(0, least=0)


@dataclass(frozen=True, kw_only=True)
class IrisaSettings(VisualSettings):
    pixels: bool = False
    stop_words: bool = True
    machine_tags: bool = True
    spread_pairs: int = bounded(4096, least=1, most=10**8)
    contacts: str | None = None
    gazetteer: bool = False
    gazetteer_population: int = bounded(15_000, least=0)


@dataclass(frozen=True, kw_only=True)
class BasicSettings(IrisaSettings):
    count_above: int = bounded(50, least=0)
    spread_below_km: float = bounded(200.0, above=0)
    medoid_items: int | None = bounded(10_000, least=1, most=2**31)


@dataclass(frozen=True, kw_only=True)
class WeightedSettings(IrisaSettings):
    areas: Literal["grid", "kmeans"] = "grid"
    grid_degrees: float = bounded(0.1, least=1e-6, most=180)
    kmeans_rounds: int = bounded(10, least=1)

    noise_count_above: int = bounded(100_000, least=0)
    noise_spread_below_km: float = bounded(0.2, least=0)
    noise_tags: Literal["dropped", "subtracted"] = "dropped"
    high_weight: float = bounded(10.0, above=0)
    high_min_count: int = bounded(200, least=0)
    high_min_spread_km: float = bounded(10.0, least=0)
    high_max_spread_km: float = bounded(50.0, least=0)
    middle_weight: float = bounded(5.0, above=0)
    middle_min_count: int = bounded(150, least=0)
    middle_max_spread_km: float = bounded(70.0, least=0)

    weighting: Literal["bm25", "tfidf"] = "bm25"
    k1: float = bounded(1000.0, least=0)
    b: float = bounded(0.4, least=0, most=1)
    unit_length: Literal["tag", "place"] = "tag"
    whitening_dimensions: int = bounded(4, least=0)
    minor_axes: Literal["kept", "dropped"] = "kept"
