"""Under a seed, the rows that PySpark picks. All values were recorded from it."""

import pickle
from collections import Counter

import pytest

from spark_core.rddsampler import BernoulliSampler, PoissonSampler, RangeSampler, StratifiedSampler, take_sample


def run(sampler, rows, partitions):
    cuts = [len(rows) * index // partitions for index in range(partitions + 1)]
    copy = pickle.loads(pickle.dumps(sampler))
    return [row for index in range(partitions) for row in copy(index, iter(rows[cuts[index] : cuts[index + 1]]))]


def take(total, partitions, with_replacement, num):
    kind = PoissonSampler if with_replacement else BernoulliSampler
    sample = lambda fraction, seed: run(kind(fraction, seed), range(total), partitions)
    return take_sample(lambda: total, sample, with_replacement, num, 7)


def test_without_replacement():
    assert run(BernoulliSampler(0.2, 0), range(60), 3) == [14, 29, 31, 33, 55, 56, 58, 59]
    assert run(BernoulliSampler(0.2, -3), range(60), 3) == [5, 11, 15, 23, 30, 34, 49, 51, 53]


def test_with_replacement():
    assert run(PoissonSampler(0.3, 7), range(60), 3) == [6, 21, 27, 28, 29, 31, 37, 40, 46, 47, 51, 52, 52, 56, 58, 59]
    assert list(Counter(run(PoissonSampler(19.0, 7), range(6), 2)).values()) == [14, 21, 20, 23, 21, 14]
    assert list(Counter(run(PoissonSampler(25.0, 7), range(6), 2)).values()) == [34, 30, 26, 27, 27, 14]


def test_ranges_split_the_rows():
    few, many = run(RangeSampler(0, 0.25, 7), range(20), 2), run(RangeSampler(0.25, 1, 7), range(20), 2)
    assert few == [0, 2, 4, 9, 16]
    assert sorted(few + many) == list(range(20))


@pytest.mark.parametrize(
    ("with_replacement", "even", "picked"),
    [
        (False, 0.2, [0, 1, 4, 9, 11, 14, 15, 21, 29]),
        (True, 0.2, [6, 17, 19, 21, 23, 27]),
        (True, 0, [7, 17, 19, 21, 23, 27]),
    ],
)
def test_by_key(with_replacement, even, picked):
    sampler = StratifiedSampler(with_replacement, {0: even, 1: 0.5}, 7)
    assert run(sampler, [(n % 2, n) for n in range(30)], 2) == [(n % 2, n) for n in picked]


def test_a_sampler_without_a_seed_repeats_itself():
    sampler = BernoulliSampler(0.5, None)
    assert run(sampler, range(200), 2) == run(sampler, range(200), 2) != run(BernoulliSampler(0.5, None), range(200), 2)


def test_take_sample():
    assert take(1000, 3, False, 5) == [264, 923, 956, 695, 384]
    assert take(1000, 3, True, 11) == [555, 761, 397, 398, 295, 968, 306, 434, 622, 923, 846]
    assert take(1000, 3, True, 12) == [217, 760, 804, 976, 176, 366, 181, 514, 931, 87, 598, 260]
    assert take(8, 2, False, 20) == [6, 7, 2, 4, 0, 3, 1, 5]
    assert take(8, 2, True, 20) == [3, 1, 7, 4, 7, 3, 2, 3, 3, 7, 7, 7, 2, 0, 7, 5, 3, 4, 4, 5]
    assert take(0, 1, True, 3) == take(8, 2, True, 0) == []
    with pytest.raises(ValueError, match="from 0 to"):
        take(8, 2, True, -1)
