"""Runs steps compiled and in the interpreter, and compares the two."""

from spark_core.columnar import pack, unpack
from spark_core.lambdas import Step, compile_chain


def interpret(steps, value):
    values = [value]
    for kind, function in steps:
        if kind == "map":
            values = [function(value) for value in values]
        elif kind == "filter":
            values = [value for value in values if function(value)]
        else:
            values = [item for value in values for item in function(value)]
    return values


def as_steps(steps):
    return [Step("map", steps)] if callable(steps) else [Step(*step) for step in steps]


def decline_of(steps, rows):
    batch = pack(rows)
    declined = compile_chain(as_steps(steps), batch.shape, batch).declined
    if declined and "the compiler failed" in declined.reason:
        raise declined
    return declined


def failed_rows(steps, rows):
    """The rows left to the interpreter. Every other row must give exactly what the interpreter gives."""
    steps, batch = as_steps(steps), pack(rows)
    chain = compile_chain(steps, batch.shape, batch)
    if chain.declined:
        raise chain.declined
    output, failed, origins = chain.run(batch)
    failed, values = set(failed.to_list()), unpack(output)
    expected = [[] if at in failed else interpret(steps, row) for at, row in enumerate(unpack(batch))]
    cursor = 0
    for row, wanted in zip(rows, expected, strict=True):
        # `repr` tells 1 from 1.0 and True, and 0.0 from -0.0.
        assert repr(values[cursor : cursor + len(wanted)]) == repr(wanted), f"for the row {row!r}"
        cursor += len(wanted)
    assert cursor == len(values)
    if failed:
        assert origins.to_list() == [at for at, wanted in enumerate(expected) for _ in wanted]
    return [rows[at] for at in sorted(failed)]
