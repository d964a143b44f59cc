"""Items as compact arrays."""

import polars as pl

from wherefrom.items import to_items
from wherefrom.papers.corpus import NO_OWNER, Corpus


def test_a_corpus_normalises_each_distinct_tag_once():
    table = pl.DataFrame({"owner": ["ann", None, "ann", "bo"], "tags": ["A b, a", None, "a, the", "the"]})
    asked = []

    def words(tags):
        asked.extend(tags)
        return tags.str.to_lowercase().replace("the", None).str.split(" ")

    corpus = Corpus.of(to_items(table).frame.iter_slices(1), {"tags": words})
    photo, tag = corpus.tags.matrix.nonzero()
    assert sorted(zip(photo, corpus.tags.names.gather(tag), strict=True)) == [(0, "a"), (0, "b"), (2, "a")]
    assert sorted(asked) == ["A b", "a", "the"]
    assert corpus.owner[0] == corpus.owner[2] != corpus.owner[3] != NO_OWNER == corpus.owner[1]
