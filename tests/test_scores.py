import json
from math import inf, nan

import pytest

from wherefrom.errors import InputError
from wherefrom.evaluation.scores import score


def test_every_figure():
    scores = score([0.05, 1.0, 30.0, 2_000.0, nan], [1.0, 1.0, 25.0, nan, 3.0])
    assert (scores.rows, scores.answered) == (5, 0.8)
    assert scores.within_km == {0.1: 0.2, 1: 0.2, 10: 0.4, 100: 0.6, 1_000: 0.6, 10_000: 0.8}
    assert (scores.median_error_km, scores.mean_error_km) == (30.0, pytest.approx(2_031.05 / 4))
    assert scores.radius_holds == pytest.approx(2 / 3)
    assert [band.rows for band in scores.radius_bands] == [2, 0, 1, 0, 0, 0]
    assert [band.holds for band in scores.radius_bands] == [1.0, None, 0.0, None, None, None]
    assert scores.radius_within_25_km == 0.6


def test_no_answers_are_still_valid_json():
    scores = score([nan, nan], [nan, nan])
    assert (scores.median_error_km, scores.mean_error_km, scores.radius_holds) == (inf, None, None)
    fields = json.loads(json.dumps(scores.to_dict(), allow_nan=False))
    assert (fields["median_error_km"], fields["within_km"]["10000"]) == (None, 0.0)


@pytest.mark.parametrize(("error", "radius"), [([], []), ([1.0], [1.0, 2.0])])
def test_unusable_arrays(error, radius):
    with pytest.raises(InputError, match="one length"):
        score(error, radius)
