"""Words such as `Icelandic`, which hint at a country without naming it."""

import json
from importlib.util import find_spec
from pathlib import Path

import polars as pl

from wherefrom.gazetteer.kinds import Role
from wherefrom.gazetteer.packaged.spelling import name_table


def demonyms() -> pl.DataFrame:
    package = find_spec("countryinfo")
    assert package is not None and package.origin is not None
    countries = (
        json.loads(file.read_bytes()) for file in sorted(Path(package.origin).parent.glob("data/*.json"))
    )
    rows = [
        (f"iso3166-1:{country['ISO']['alpha2']}", word.strip())
        for country in countries
        for word in (country.get("demonym") or "").split(",")
    ]
    return name_table(pl.DataFrame(rows, schema=["key", "name"], orient="row"), "name", Role.DEMONYM)
