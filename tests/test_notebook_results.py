"""Scores and comparisons as frames, and as a notebook shows them."""

import numpy as np
import polars as pl

import wherefrom
from wherefrom.evaluation.results import Cost, Result
from wherefrom.items import to_items


def test_scores_are_one_row():
    scores = wherefrom.score([0.5, 30.0, 4.0, np.nan], [2.0, 20.0, 5.0, np.nan])
    [row] = scores.to_frame().to_dicts()
    assert (row["rows"], row["answered"], row["within_10_km"], row["within_0.1_km"]) == (4, 0.75, 0.5, 0)
    assert "<td>Within 10 km</td><td>50.0%</td>" in scores._repr_html_()


def test_a_comparison_has_a_row_a_method_and_escapes_its_text():
    nothing = np.full(2, np.nan)
    comparison = wherefrom.Comparison(
        results={
            "<b>": Result(nothing, nothing),
            "fusion": Result(np.array([0.5, 20.0]), np.ones(2), Cost(1.0, 2.0, 0.0, 10**8, None)),
        },
        rows=to_items(pl.DataFrame({"tags": ["a", "b"]})).frame,
        inputs=(),
        always=True,
        failures={"davies": "<script>"},
    )
    frame = comparison.to_frame()
    assert frame["method", "within_1_km", "radius_holds", "peak_bytes"].rows() == [
        ("<b>", 0.0, None, None),
        ("fusion", 0.5, 0.5, 10**8),
    ]
    html = comparison._repr_html_()
    assert "&lt;b&gt;" in html and "davies failed: &lt;script&gt;" in html and "<script>" not in html
