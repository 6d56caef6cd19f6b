"""Each kernel on one core, on a million rows: `pytest bench/test_kernels.py`. Rates are printed at the end."""

import io
from operator import add

import numpy as np
import pyarrow as pa
import pytest

from spark_core._kernels.frames import from_frame, to_frame
from spark_core._kernels.grouping import group_values
from spark_core._kernels.hashing import key_buckets
from spark_core._kernels.lines import Text
from spark_core._kernels.runs import Runs
from spark_core._kernels.sorting import range_buckets, sort_order
from spark_core._kernels.states import States
from spark_core._kernels.table import KeyTable
from spark_core.columnar import pack, unpack, zip_batches
from spark_core.columnar.streams import slices_of
from spark_core.datatypes.arrow_values import from_arrow_column, from_arrow_type
from spark_core.lambdas import Step, compile_chain
from spark_core.lambdas.reducers import builtin_reduction


def from_arrow(array):
    return from_arrow_column(array, from_arrow_type(array.type))


ROWS, BATCH, KEYS, BUCKETS = 1 << 20, 1 << 16, 50_000, 256
random = np.random.default_rng(1)
picks = random.integers(0, KEYS, ROWS)
words = pa.array(
    [f"{number * 2654435761 % 16**9:x}"[: 4 + number % 6] + "é" * (number % 50 == 0) for number in range(KEYS)]
)
COLUMNS = {
    "int": from_arrow(pa.array(picks * 1_000_003)),
    "float": from_arrow(pa.array(picks / 7)),
    "str": from_arrow(words.take(picks)),
}
COLUMNS["tuple"] = zip_batches([COLUMNS["str"], from_arrow(pa.array(picks % 7))])
VALUES = from_arrow(pa.array(random.random(ROWS)))
LINES = pack(
    [f"{word},{number},{number / 8}" for word, number in zip(unpack(COLUMNS["str"]), picks.tolist(), strict=True)]
)


@pytest.fixture(params=COLUMNS)
def keys(request):
    return COLUMNS[request.param]


@pytest.fixture
def measure(benchmark):
    def run(function, batch):
        benchmark.extra_info.update(rows=len(batch), bytes=batch.nbytes)
        return benchmark.pedantic(function, rounds=5, warmup_rounds=1)

    return run


def each_batch(function, *columns):
    return lambda: [function(*batches) for batches in zip(*(slices_of(own, BATCH) for own in columns), strict=True)]


def shuffled(keys):
    runs = Runs(zip_batches([keys, VALUES]).shape, BUCKETS)
    each_batch(lambda own, values: runs.add(zip_batches([own, values]), key_buckets(own, 1, BUCKETS)), keys, VALUES)()
    return runs


def test_hash_partition(measure, keys):
    buckets = measure(each_batch(lambda own: key_buckets(own, 8, BUCKETS // 8), keys), keys)
    assert len(set(buckets[0].to_list())) > BUCKETS // 2


def test_shuffle_write(measure, keys):
    assert sum(measure(lambda: shuffled(keys), zip_batches([keys, VALUES])).row_counts(0, BUCKETS)) == ROWS


def test_shuffle_merge(measure, keys):
    runs = shuffled(keys)
    assert measure(lambda: sum(map(len, runs.read(0, BUCKETS, BATCH))), zip_batches([keys, VALUES])) == ROWS


def test_combine(measure, keys):
    reduction = builtin_reduction(add, VALUES.shape)

    def combine():
        table, states = KeyTable(keys.shape), States(VALUES.shape, reduction.sums, reduction.picks)
        each_batch(lambda own, values: states.fold(table.ids(own, True), len(table), values, values), keys, VALUES)()
        return states

    assert sum(unpack(measure(combine, zip_batches([keys, VALUES])).finish())) == pytest.approx(sum(unpack(VALUES)))


def test_group(measure, keys):
    def group(own, values):
        table = KeyTable(own.shape, len(own))
        return group_values(values, table.ids(own, True), len(table))

    groups = measure(each_batch(group, keys, VALUES), zip_batches([keys, VALUES]))
    assert sum(len(lists.items()) for lists in groups) == ROWS


def test_join_probe(measure, keys):
    table = KeyTable(keys.shape)
    table.ids(keys, True)
    distinct = table.keys()
    lists = group_values(distinct, table.ids(distinct, False), len(table) + 1)
    assert sum(measure(each_batch(lambda own: len(lists.take(table.ids(own, False)).items()), keys), keys)) == ROWS


def test_range_partition(measure, keys):
    bounds = pack(sorted(unpack(keys.slice(0, BUCKETS - 1))))
    buckets = measure(each_batch(lambda own: range_buckets(own, bounds, False, False), keys), keys)
    assert len(set(buckets[0].to_list())) > BUCKETS // 2


def test_sort(measure, keys):
    batches = measure(each_batch(lambda own: own.take(sort_order(own, False)), keys), keys)
    assert unpack(batches[0]) == sorted(unpack(keys.slice(0, BATCH)))


def test_frames(measure, keys):
    batches = measure(each_batch(lambda own: from_frame(own.shape, bytes(to_frame(own))), keys), keys)
    assert unpack(batches[0]) == unpack(keys.slice(0, BATCH))


def test_pack_and_unpack(measure, keys):
    assert measure(each_batch(lambda own: pack(unpack(own)), keys), keys)[0].shape is keys.shape


def test_split_lines(measure):
    data = "\n".join(unpack(LINES)).encode()

    def split():
        text = Text(b"", len(data))
        text.fill(io.BytesIO(data))
        return text.lines(None, True, True)[0]

    assert len(measure(split, LINES)) == ROWS


def test_compiled_parsing(measure):
    def parse(line):
        name, number, share = line.split(",")
        return name.upper(), int(number) * float(share)

    chain = compile_chain([Step("map", parse)], LINES.shape)
    assert unpack(measure(each_batch(chain.run, LINES), LINES)[0].output) == list(
        map(parse, unpack(LINES.slice(0, BATCH)))
    )
