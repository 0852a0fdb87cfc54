"""The C kernel gives what the NumPy code defines. CI also runs this under the sanitizers."""

import os
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamlogit import kernel
from spamlogit.features import campaigns
from spamlogit.features.cleaning import CleanedTexts
from spamlogit.features.folding import CODE_POINTS
from spamlogit.features.hashing import BUCKETS, find_features
from spamlogit.features.windows import Windows
from spamlogit.model.bucket_weights import BucketWeights
from spamlogit.solver import matrix
from spamlogit.solver.row_block import RowBlock

pytestmark = pytest.mark.skipif(
    not (kernel.compiled or "SPAMLOGIT_KERNEL" in os.environ), reason="it is not compiled"
)
# Few letters make repeats, spelt-out words and marks likely. Any other code point may come too.
PIECES = [*"aab B1 9.-  !£é\u0301\u0e01\u0e31中\u200b\n😀\ud800", "w i n ", "1.2.A.", "aaaa"]
TEXT = st.lists(st.sampled_from(PIECES) | st.characters(), max_size=60).map("".join)
SHORT_OF_PIECES = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)
TEXTS = st.lists(TEXT | SHORT_OF_PIECES, min_size=1, max_size=6)
_KEPT = np.arange(0, BUCKETS, 3, dtype=np.uint32)
_WEIGHTS = np.sin(_KEPT, dtype=np.float32), np.float32(2) + np.cos(_KEPT, dtype=np.float32)


def on_both(work):
    assert kernel.compiled
    with mock.patch.object(kernel, "compiled", None):
        defined = work()
    return work(), defined


def groups_of(features):
    return [sorted(own.tolist()) for own in np.split(features.buckets, features.starts[1:-1])]


def check_features(texts, most_chars):
    def work():
        cleaned = CleanedTexts(texts, most_chars=most_chars)
        in_order, in_any = find_features(cleaned), find_features(cleaned, in_order=False)
        arrays = cleaned.entries, cleaned.edges, *in_order
        return [array.tolist() for array in arrays], groups_of(in_any)

    compiled, defined = on_both(work)
    assert compiled == defined


@settings(max_examples=400)
@given(TEXTS, st.sampled_from([1, 7, 3_000]))
def test_both_clean_and_hash_alike(texts, most_chars):
    check_features(texts, most_chars)


@settings(max_examples=300)
@given(
    st.lists(
        st.lists(st.sampled_from([*PIECES, "a.b", "/x", "..", "abcde"])).map("".join), min_size=1
    )
)
def test_both_sketch_alike(texts):
    compiled, defined = on_both(lambda: campaigns._sketches(texts).tolist())
    assert compiled == defined


def test_both_agree_on_every_code_point():
    every = "".join(map(chr, range(CODE_POINTS)))
    check_features([every[at : at + 50_000] for at in range(0, len(every), 50_000)], 50_000)


@settings(max_examples=300)
@given(st.lists(st.tuples(SHORT_OF_PIECES, TEXT), min_size=1, max_size=4), st.integers(3, 40))
def test_both_find_and_sum_the_same_in_each_window(heads_and_bodies, width):
    def work():
        texts = [text for pair in heads_and_bodies for text in pair]
        found = Windows(texts, width=width, most_chars=1_000).occurrences()
        return groups_of(found), np.array(BucketWeights(_KEPT, *_WEIGHTS, 5.0).sums(found))

    (cells, sums), (defined_cells, defined_sums) = on_both(work)
    assert cells == defined_cells
    assert sums == pytest.approx(defined_sums, rel=1e-12, abs=1e-12)


@settings(max_examples=300)
@given(
    st.lists(st.integers(0, 2**32 - 1), max_size=12),
    *[st.lists(st.integers(-2, 13), max_size=5)] * 2,
)
def test_arrays_that_do_not_fit_are_refused_and_never_overrun(values, inner_edges, inner_bounds):
    entries = np.array(values, np.uint32)
    edges, bounds = (np.array([0, *each, len(values) - 1]) for each in (inner_edges, inner_bounds))
    lengths = np.zeros(len(edges) - 1, np.uint32)
    if (np.diff(edges) > 0).all():
        buckets, _ = kernel.features(entries, edges, lengths)
        assert buckets.max() < BUCKETS
    else:
        with pytest.raises(ValueError, match="do not fit"):
            kernel.features(entries, edges, lengths)
    try:
        buckets, _ = kernel.occurrences(entries, edges, bounds, cells=3 * len(bounds) - 3)
    except ValueError:
        return
    assert buckets.max() < BUCKETS


def test_a_key_outside_the_table_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        kernel.sums(np.zeros(3, np.complex64), np.array([3], np.uint32), np.array([0, 1]))


@settings(max_examples=200)
@given(st.lists(st.lists(st.integers(0, 99), unique=True, max_size=11), min_size=1, max_size=6))
def test_both_number_the_columns_and_multiply_alike(rows):
    def work():
        keys = [np.array(row, np.uint32) for row in rows]
        block, used = RowBlock.of(np.array(list(map(len, rows))), keys, 100)
        # Whole numbers, so that no order of adding can round.
        by_column = (used * used % 17).astype(np.float32)
        by_row = np.arange(-1, len(rows) - 1, dtype=np.float32)
        found = used, block.columns, block.times(by_column), block.transposed_times(by_row)
        return [array.tolist() for array in found]

    compiled, defined = on_both(work)
    assert compiled == defined


@pytest.mark.parametrize(
    ("starts", "columns"), [([0, 1], [2]), ([0, 1], [-1]), ([0, 2], [0]), ([0, 9, 1], [0])]
)
def test_rows_that_do_not_fit_are_refused(starts, columns):
    rows = np.array(starts, np.int32), np.array(columns, np.int32)
    with pytest.raises(ValueError, match="do not fit"):
        kernel.times(*rows, np.ones(2, np.float32))
    with pytest.raises(ValueError, match="do not fit"):
        kernel.transposed_times(*rows, np.ones(len(starts) - 1, np.float32), width=2)


@pytest.mark.parametrize("row", [15, 16, 39])
def test_a_column_out_of_range_is_found_in_any_row(row):
    starts, columns = np.arange(41, dtype=np.int32), np.zeros(40, np.int32)
    columns[row] = 2
    with pytest.raises(ValueError, match="do not fit"):
        kernel.times(starts, columns, np.ones(2, np.float32))
    with pytest.raises(ValueError, match="do not fit"):
        kernel.transposed_times(starts, columns, np.ones(40, np.float32), width=2)


def test_both_add_a_blocks_product_alike():
    def work():
        total = np.ones(4)
        matrix._add_at(total, np.array([3, 0], np.uint32), np.array([0.5, -2], np.float32))
        return total.tolist()

    assert list(on_both(work)) == [[-1, 1, 1, 1.5]] * 2


@pytest.mark.parametrize("places", [[2], [0, 1]])
def test_a_product_that_does_not_fit_the_total_is_refused(places):
    with pytest.raises(ValueError, match="do not fit"):
        kernel.compiled.add_at(np.zeros(2), np.array(places, np.uint32), np.ones(1, np.float32))


def test_a_key_past_the_count_is_refused():
    with pytest.raises(ValueError, match="do not fit"):
        kernel.renumber(np.array([64], np.uint32), key_count=40)
