"""Batches against pyarrow's own reading of the same arrays."""

import pyarrow as pa
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import dates, floats, ints, texts, times

from spark_core.columnar import pack, unpack
from spark_core.columnar.arrow import from_arrow, to_arrow

scalars = st.sampled_from([ints, floats, texts, texts.map(str.encode), st.booleans(), dates, times, st.none()])
kinds = st.recursive(
    scalars,
    lambda inner: st.one_of(
        inner.map(lambda kind: st.none() | kind),
        inner.map(lambda kind: st.lists(kind, max_size=3)),
        st.tuples(inner, inner).map(lambda pair: st.tuples(*pair).map(lambda own: {"a": own[0], "b": own[1]})),
    ),
    max_leaves=4,
)


@settings(max_examples=200)
@given(st.data(), st.integers(0, 9))
def test_values_cross_in_both_directions_from_any_offset(data, offset):
    values = data.draw(st.lists(data.draw(kinds), max_size=20))
    assert unpack(from_arrow(pa.array(values)[offset:])) == values[offset:]
    array = to_arrow(pack(values).slice(offset, len(values)))
    array.validate(full=True)
    assert array.to_pylist() == values[offset:]
