"""A few seeded mutations of each parser's samples. `make fuzz` searches for longer, guided by coverage."""

import random

import pytest
from parsers import PARSERS, session


@pytest.fixture(autouse=True)
def _live_session():
    session.cache_clear()


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused(name):
    (tolerant, strict, samples), draw = PARSERS[name], random.Random(name)
    for sample in samples:
        assert strict(sample) is not None
        for _ in range(30):
            start, put = draw.randrange(len(sample)), draw.choice([draw.randbytes(1), b"", sample[-9:]])
            tolerant(sample[:start] + put + sample[start + draw.randrange(3) :])
