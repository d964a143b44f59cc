"""ISO 3166-2 subdivisions, with their names in many languages."""

import gettext
import json

import polars as pl

from wherefrom.gazetteer.packaged.sources import directory_subdivisions, package_path

_LANGUAGES = (
    "en de fr es it pt pt_BR nl ca eu cy sv da fi pl cs hr hu ro tr id vi ru uk bg el he th ja ko zh_CN zh_TW"
)


def iso_subdivisions() -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return every (`iso`, `name`) pair, and one row a subdivision."""
    listed = json.loads(package_path("pycountry", "databases/iso3166-2.json").read_bytes())["3166-2"]
    subdivisions = (
        pl.DataFrame(listed, schema=dict.fromkeys(("code", "name", "type", "parent"), pl.String))
        .rename({"code": "iso"})
        .with_columns(country_code=pl.col("iso").str.head(2))
        .join(directory_subdivisions(), on="iso", how="left", maintain_order="left")
    )
    official = subdivisions["name"].to_list()
    own = pl.concat(subdivisions.select("iso", name=column) for column in ("english", "name")).drop_nulls()
    translated = pl.concat(
        subdivisions.select("iso", name=pl.Series(_translated(official, language)))
        for language in _LANGUAGES.split()
    )
    # A few translations are the name of a sibling, such as Xinjiang for Tibet.
    families = subdivisions.select("iso", family=pl.coalesce("parent", "country_code"))
    own, translated = (names.join(families, on="iso", maintain_order="left") for names in (own, translated))
    translated = translated.join(own, on=["family", "name"], how="anti", maintain_order="left")
    return _separated(pl.concat([own, translated]).drop("family").unique(maintain_order=True)), subdivisions


def _translated(names: list[str], language: str) -> list[str]:
    catalog = gettext.translation(
        "iso3166-2", package_path("pycountry", "locales"), [language], fallback=True
    )
    return [catalog.gettext(name) for name in names]


def _separated(names: pl.DataFrame) -> pl.DataFrame:
    """Split entries such as `Wales [Cymru GB-CYM]`, and drop notes such as `(province)`."""
    plain = pl.col("name").str.replace_all(r" ?\b[A-Z]{2}-[A-Z]{3}\b| ?[(（].*[)）]|[*†\]]", "")
    return (
        names.with_columns(plain.str.replace_all(r"\[| / ", ";").str.split(";"))
        .explode("name")
        .with_columns(pl.col("name").str.strip_chars().str.replace(r"^(.+), (.+ (?:of|de))$", "$2 $1"))
        .filter(pl.col("name").str.len_chars() > 1)
        .unique(maintain_order=True)
    )
