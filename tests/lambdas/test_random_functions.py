"""Random functions on awkward rows: a row that does not fail has the interpreter's value, and one that raises fails."""

import random
import warnings

import pytest
from oracle import decline_of, failed_rows
from programs import CAPTURED, Writer, make_rows

FUNCTIONS, ROWS = 250, 60


@pytest.mark.parametrize("kind", ["expression", "statements", "generator"])
def test_random_functions_agree_with_the_interpreter(kind):
    compiled = kept = 0
    for seed in range(FUNCTIONS):
        chance, namespace = random.Random(f"{kind} {seed}"), dict(CAPTURED)
        source, rows = Writer(chance).function(kind), make_rows(chance, ROWS)
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            exec(source, namespace)
        steps = [("flat_map" if kind == "generator" else "map", namespace["f"])]
        try:
            if not decline_of(steps, rows):
                compiled, kept = compiled + 1, kept + ROWS - len(failed_rows(steps, rows))
        except Exception as error:
            error.add_note(source)
            raise
    # Declining everything, or failing every row, would agree too.
    assert compiled > 0.75 * FUNCTIONS
    assert kept > 0.5 * compiled * ROWS
