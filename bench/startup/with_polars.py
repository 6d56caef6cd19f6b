"""Prints a first result, and then that of twenty tiny jobs."""

import polars as pl


def largest_total(groups):
    totals = pl.DataFrame({"n": range(1000)}).group_by(key=pl.col("n") % groups).agg(pl.col("n").sum()).rows()
    return max(total for _, total in totals)


print(largest_total(10), flush=True)
print(sum(largest_total(groups) for groups in range(1, 21)), flush=True)
