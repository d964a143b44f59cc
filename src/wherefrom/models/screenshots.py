"""Screenshots, which were not taken anywhere, whatever was photographed just before."""

import polars as pl

from wherefrom.formats.media.values import SCREENSHOT

REASON = "a screenshot, which has no place of its own"
_NAMES = (
    "screen[ _-]?(?:shot|recording|cap)|bildschirm(?:foto|aufnahme)|capture d.[ée]cran"
    "|captura de (?:pantalla|tela|ecr)|schermata|schermafbeelding|sk[äæ]rm(?:bild|billede|avbild)"
    "|zrzut ekranu|снимок экрана|スクリーンショット|스크린샷|截屏|屏幕截图"
)
# A missing camera alone is no sign: scans and tables have none.
_IS_SCREENSHOT = (
    pl.col("camera").is_null()
    & pl.col("latitude").is_null()
    & pl.any_horizontal(
        pl.col("path", "folder").str.contains(rf"(?i)(?:^|[/\\])(?:{_NAMES})[^/\\]*$"),
        pl.col("title").str.contains(rf"(?i)^(?:{_NAMES})[\W_]*\d"),
        pl.col("path").is_not_null() & pl.col("tags").list.contains(SCREENSHOT),
    ).fill_null(False)
)


def blanked(items: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The items with nothing left of screenshots to go on, and which those are."""
    found = items.select(_IS_SCREENSHOT).to_series()
    if not found.any():
        return items, found
    lists = pl.col(pl.List(pl.String))
    kept = pl.when(~found)
    return items.with_columns(
        kept.then(pl.col(pl.String, pl.Datetime)), kept.then(lists).otherwise(lists.list.head(0))
    ), found


def unanswered(estimates: pl.DataFrame, found: pl.Series, *, always: bool) -> pl.DataFrame:
    """With the reason for each screenshot, and no answer: a track would lead even a blank row."""
    if not always:
        estimates = estimates.with_columns(
            pl.when(found).then(pl.lit("[]" if name == "alternatives" else None)).otherwise(name).alias(name)
            for name in estimates.columns
        )
    return estimates.with_columns(evidence=pl.when(found).then(pl.lit(REASON)).otherwise("evidence"))
