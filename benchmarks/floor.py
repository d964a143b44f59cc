"""The least that a job costs: Polars reads the file and, where it has them, counts owners by tag and cell."""

import sys

import polars as pl

file = sys.argv[1]
if file.endswith(".tsv"):
    rows = pl.scan_csv(file, separator="\t", has_header=False, quote_char=None)
    rows = rows.select(
        owner=pl.nth(1), tags=pl.nth(8).str.split(","), longitude=pl.nth(10), latitude=pl.nth(11)
    )
else:
    rows = pl.scan_csv(file) if file.endswith(".csv") else pl.scan_parquet(file)
if "latitude" in rows.collect_schema():
    cell = (pl.col("latitude") * 160).cast(int) * 100_000 + (pl.col("longitude") * 160).cast(int)
    uses = rows.select("tags", pl.col("owner").hash(), cell=cell).explode("tags")
    rows = uses.group_by(pl.col("tags").hash(), "cell").agg(pl.col("owner").n_unique())
print(rows.collect().height)
