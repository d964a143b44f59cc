from hashlib import blake2b

import numpy as np
import polars as pl
import pytest

from wherefrom.errors import InputError
from wherefrom.evaluation.split import held_out, owner_folds

OWNERS = [f"owner{number % 2_000}" for number in range(6_000)]


@pytest.mark.parametrize("seed", [0, -7])
def test_a_fold_is_a_fixed_hash_of_the_seed_and_the_owner(seed):
    digests = [blake2b(f"{seed}:{owner}".encode(), digest_size=8).digest() for owner in OWNERS]
    expected = [int.from_bytes(digest, "little") * 5 >> 64 for digest in digests]
    assert owner_folds(pl.Series(OWNERS), 5, seed).tolist() == expected
    assert owner_folds(pl.Series([None, *OWNERS[::-1]]), 5, seed)[1:].tolist() == expected[::-1]


@pytest.mark.parametrize("nobody", [None, ""])
def test_ownerless_rows_stand_alone(nobody):
    owners = pl.Series([nobody] * 4_000)
    assert np.bincount(owner_folds(owners, 4, 0)) == pytest.approx([1_000] * 4, abs=100)
    assert (owner_folds(owners, 4, 0) == owner_folds(owners, 4, 1)).mean() == pytest.approx(0.25, abs=0.03)


def test_no_rows():
    assert owner_folds(pl.Series([], dtype=pl.String), 5, 0).shape == (0,)


def test_the_test_share():
    assert held_out(pl.Series(OWNERS), 0.2, 0).mean() == pytest.approx(0.2, abs=0.03)
    with pytest.raises(InputError, match="not 20"):
        held_out(pl.Series(OWNERS), 20, 0)
