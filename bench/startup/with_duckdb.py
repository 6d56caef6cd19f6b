"""Prints a first result, and then that of twenty tiny jobs."""

import duckdb


def largest_total(groups):
    totals = duckdb.execute(f"SELECT n % {groups}, sum(n) FROM range(1000) t(n) GROUP BY 1").fetchall()
    return max(total for _, total in totals)


print(largest_total(10), flush=True)
print(sum(largest_total(groups) for groups in range(1, 21)), flush=True)
