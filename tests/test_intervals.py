import numpy as np
import polars as pl
import pytest

from wherefrom.evaluation.scores import DISTANCES_KM, intervals, owner_numbers, score


def plain_resamples(errors, owners, seed, resamples):
    """Draw owners, copy out their rows, and score those."""
    generator, count = np.random.default_rng(seed), owners.max() + 1
    for _ in range(resamples):
        drawn = np.concatenate([errors[owners == owner] for owner in generator.integers(count, size=count)])
        yield score(drawn, drawn)


def middle(values):
    ordered = sorted(values)
    return pytest.approx((ordered[2], ordered[78]))  # of 81


@pytest.mark.parametrize(("rows", "unanswered"), [(2, 0), (9, 0.1), (150, 0), (150, 0.45)])
def test_intervals_equal_those_from_copying_rows(rows, unanswered):
    generator = np.random.default_rng(rows)
    owners = owner_numbers(pl.Series([-1, *generator.geometric(0.15, rows - 1)]))
    errors = np.round(10 ** generator.uniform(-2, 4.2, (2, rows)), 1)
    errors[generator.random(errors.shape) < unanswered] = np.nan
    first, second = (list(plain_resamples(each, owners, 7, 81)) for each in errors)
    found = intervals(list(errors), owners, seed=7, resamples=81)[1]
    assert found.median_error_km == middle(scores.median_error_km for scores in second)
    for km in DISTANCES_KM:
        assert found.within_km[km] == middle(scores.within_km[km] for scores in second)
        leads = (b.within_km[km] - a.within_km[km] for a, b in zip(first, second, strict=True))
        assert found.lead_within_km[km] == middle(leads)


def test_many_rows_of_few_owners_are_less_certain_than_lone_rows():
    errors = np.repeat([0.5, 500.0], 500)
    by_owner = intervals([errors], np.arange(1_000) // 100, seed=0)[0].within_km[1]
    by_row = intervals([errors], np.arange(1_000), seed=0)[0].within_km[1]
    assert by_owner == pytest.approx((0.2, 0.8))  # the binomial's quantiles, for 10 and for 1,000
    assert by_row == pytest.approx((0.469, 0.531), abs=0.004)


def test_a_row_with_no_owner_stands_alone():
    assert owner_numbers(pl.Series(["b", None, "a", None, "b"])).tolist() == [1, 2, 0, 3, 1]
    assert owner_numbers(pl.Series([None, None], dtype=pl.String)).tolist() == [0, 1]
