from pathlib import Path

import numpy as np
import pytest

from wherefrom.errors import ModelError
from wherefrom.vision import search
from wherefrom.vision.search import Neighbours, centres_of

KINDS = ["halves", "singles", "product", "product_lists", "scalar_lists"]


@pytest.fixture(scope="module")
def stored():
    """Indexes that Faiss wrote for models of format 1, and what it found in them."""
    with np.load(Path(__file__).parent / "stored" / "indexes-format-1.npz") as file:
        return dict(file)


@pytest.mark.parametrize("kind", KINDS)
def test_an_index_of_format_1_finds_what_it_did(stored, kind):
    similarity, number = Neighbours(stored[kind]).nearest(stored["asked"], 5)
    assert number.tolist() == stored[f"{kind}_number"].tolist()
    assert similarity == pytest.approx(stored[f"{kind}_similarity"], abs=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("kept", [10, 60, -1])
def test_an_index_that_is_cut_short_is_refused(stored, kind, kept):
    with pytest.raises(ModelError, match="damaged"):
        Neighbours(stored[kind][:kept])


def test_copies_of_a_few_vectors_leave_lists_empty_and_are_still_found(monkeypatch):
    monkeypatch.setattr(search, "_KEPT_WHOLE", 10)
    monkeypatch.setattr(search, "_LISTS_SCANNED", 30)
    vectors = np.eye(4, dtype=np.float16)
    neighbours = Neighbours(search.index_of(np.repeat(vectors, 50, axis=0)))
    similarity, number = neighbours.nearest(vectors, 50)
    assert np.sort(number).ravel().tolist() == list(range(200))
    assert similarity == pytest.approx(1, abs=0.01)
    assert neighbours.nearest(vectors[:0], 3)[1].shape == (0, 3)


def test_centres_are_the_means_of_their_points():
    points = np.array([[0, 0], [0, 2], [10, 0], [10, 4], [10, 5]])
    assert sorted(centres_of(points, 2).tolist()) == [[0, 1], [10, 3]]
