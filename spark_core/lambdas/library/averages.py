"""The `statistics` module. What is not here compiles from its own code, as `median` does, or not at all."""

import statistics

from spark_core.expressions import functions as f
from spark_core.expressions.tree import FLOAT, INT

from ..calls import call
from ..declined import Declined
from ..run import Run
from ..sequences import Sequence, as_column, consume, length_of, map_items
from ..table import compiles
from ..values import Known, Symbol
from .numbers import ZERO
from .reductions import present


def _quotient(total: int, count: int) -> float:
    return total / count if total % count else total // count


@compiles(statistics.mean, raw=True)
def mean(run: Run, data: Symbol) -> Symbol:
    def average(items: Sequence) -> Symbol:
        numbers = as_column(run, map_items(run, items, lambda item: present(run, item)))
        run.raise_if(f.EQUAL(length_of(numbers), ZERO), statistics.StatisticsError)
        if numbers.shape.children[0] is FLOAT:
            return run.compute(f.LIST_MEAN_EXACTLY, numbers)
        if numbers.shape.children[0] is INT:
            return call(run, Known(_quotient), run.compute(f.LIST_SUM_INTS, numbers), length_of(numbers))
        raise Declined(f"the mean of {numbers.shape.children[0]} has no kernel")

    return consume(run, data, average, in_order=False)
