"""Accuracy and the radius, on model-written texts with model-labelled positions of the camera."""

from pathlib import Path

import polars as pl
import pytest

from benchmarks import floors


def misses(errors):
    # Nearly every text names a well-known place, so the radius holds more often than on real tables: 98%.
    checks = floors.checks(errors, {1: 10, 10: 60, 100: 84}, answered=95, holds=(92, 100))
    return [line for line, is_met in checks if not is_met]


@pytest.fixture(scope="module")
def errors():
    truth = pl.read_csv(Path(__file__).with_name("model_written_photos.txt"), separator="|")
    return floors.errors_of(truth.rename({"text": "title"}))


def test_the_floors_are_met(errors):
    assert misses(errors) == []
    assert errors["radius_km"].median() < 40


@pytest.mark.parametrize(
    ("change", "miss"),
    [
        (pl.col("radius_km") / 2, "the radius holds"),
        (pl.col("error_km") * 3, "within 10 km"),
        (pl.when(pl.int_range(pl.len()) % 5 > 0).then("radius_km"), "answered"),
    ],
)
def test_the_set_tells_worse_answers(errors, change, miss):
    assert any(miss in line for line in misses(errors.with_columns(change)))


@pytest.mark.parametrize(("held", "status"), [(78, 1), (85, 1), (86, 0), (96, 0), (97, 1)])
def test_the_task_fails_unless_the_radius_holds_nine_times_in_ten(monkeypatch, tmp_path, held, status):
    errors = pl.DataFrame({"error_km": [1.0] * held + [3.0] * (100 - held), "radius_km": 2.0})
    monkeypatch.setattr(floors, "FLOORS", [floors.Floor("Made up", lambda data: errors, {10: 100}, 100)])
    assert floors.main(tmp_path) == status


def test_a_small_library_counts_as_much_as_a_large_one():
    errors = pl.DataFrame(
        {"owner": ["large"] * 98 + ["small"] * 2, "error_km": [1] * 98 + [500, None], "radius_km": 2}
    )
    checks = floors.library_checks(errors, floors.LibraryFloor("Made up", {25: 50}, 51, 24))
    assert list(checks) == [
        ("50.0% within 25 km (at least 50)", True),
        ("50.0% written right (at least 51)", False),
        ("25.00% written wrong (at most 24)", False),
        ("the radius holds for 50.0% (86 to 96)", False),
    ]
