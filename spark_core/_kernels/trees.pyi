from typing import Any

def put_in_bins(values: Any, edges: Any, out: Any) -> None: ...
def descend(bins: Any, rows: Any, nodes: Any, lefts: Any, features: Any, goes_right: Any, levels: int) -> None: ...
def add_histograms(
    bins: Any, labels: Any, weights: Any, rows: Any, copies: Any, nodes: Any, slots: Any, features: Any,
    is_regression: bool, sums: Any,
) -> None: ...  # fmt: skip
def find_leaves(
    values: Any, lefts: Any, features: Any, thresholds: Any, set_starts: Any, sets: Any, levels: int, out: Any
) -> None: ...
