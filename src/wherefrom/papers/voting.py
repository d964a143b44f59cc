"""What Popescu's and Davies's methods share: an answer that depends only on the query's set of tags."""

from collections.abc import Callable, Iterable

import numpy as np
import polars as pl

from wherefrom.kernels import Array, in_threads
from wherefrom.papers.answers import Answers
from wherefrom.papers.corpus import Corpus
from wherefrom.papers.vocabulary import Vocabulary, tag_set_keys
from wherefrom.sphere import positions

_BATCH_ROWS = 1024


def lower_cased_corpus(batches: Iterable[pl.DataFrame]) -> Corpus:
    return Corpus.of(batches, {"tags": lambda tags: tags.str.to_lowercase()})


def answer_by_vote(
    queries: pl.DataFrame, vocabulary: Vocabulary, vote: Callable[[Array, Array], tuple[Array, Array]]
) -> Answers:
    """`vote` takes offsets and tags, and gives a vector for each row and each tag's support for it."""
    matches = vocabulary.match(lower_cased_corpus([queries]).tags)
    # People tag whole albums alike, so each set is placed once.
    _, sample, which = np.unique(tag_set_keys(matches), return_index=True, return_inverse=True)
    matches = matches[sample]
    batches = (matches[start : start + _BATCH_ROWS] for start in range(0, len(sample), _BATCH_ROWS))
    votes = in_threads(
        lambda rows: vote(rows.indptr.astype(np.int64), rows.indices.astype(np.int64)), batches
    )
    vectors, support = map(np.concatenate, zip(*votes, strict=True))
    evidence = vocabulary.evidence(matches, support).gather(which)
    return Answers(
        *positions(vectors[which]),
        pl.Series(["tags", "prior"]).gather(evidence.is_null().cast(pl.UInt32)),
        evidence.fill_null("a guess: where most training photos were taken"),
    )
