"""L-BFGS, which is OWL-QN where there is an L1 penalty. Each value of the objective costs a pass over the data."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from ..engine.arrays import Array, extra

Objective = Callable[[Array], tuple[float, Array]]
_MEMORY = 10
_MOST_TRIALS = 30


def _direction(gradient: Array, pairs: deque[tuple[Array, Array, float]]) -> Array:
    if not pairs:
        return -gradient / np.linalg.norm(gradient)
    direction, shares = -gradient, []
    for step, change, curvature in reversed(pairs):
        shares.append(step @ direction / curvature)
        direction -= shares[-1] * change
    direction *= pairs[-1][2] / (pairs[-1][1] @ pairs[-1][1])
    for (step, change, curvature), share in zip(pairs, reversed(shares), strict=True):
        direction += (share - change @ direction / curvature) * step
    return direction


def minimize(objective: Objective, x: Array, most: int, tol: float, l1: Array = None) -> tuple[Array, list[float]]:
    """The best point, and the objective at the start and after each iteration."""
    has_l1 = l1 is not None and bool(l1.any())

    def evaluate(point: Array) -> tuple[float, Array, Array]:
        """The value, the smooth part's gradient, and the steepest slope."""
        value, gradient = objective(point)
        if not has_l1:
            return value, gradient, gradient
        at_zero = np.sign(gradient) * np.maximum(abs(gradient) - l1, 0)
        return value + l1 @ abs(point), gradient, np.where(point == 0, at_zero, gradient + l1 * np.sign(point))

    value, gradient, slope = evaluate(x)
    history, pairs = [float(value)], deque[tuple[Array, Array, float]](maxlen=_MEMORY)
    while len(history) <= most and np.linalg.norm(slope) > max(tol * abs(value), 1e-8):
        direction, size, low, high, found = _direction(slope, pairs), 1.0, 0.0, np.inf, None
        if has_l1:
            direction[(direction * slope >= 0) & (l1 > 0) & (x == 0)] = 0
        for _ in range(_MOST_TRIALS):  # a search by halves for Wolfe's weak conditions, which suit the hinge too
            point = x + size * direction
            if has_l1:
                point[(point * x < 0) & (l1 > 0)] = 0
            trial = evaluate(point)
            if trial[0] < value + 1e-4 * min(slope @ (point - x), 0):
                found, low = (point, *trial), size
                if has_l1 or trial[2] @ direction >= 0.9 * slope @ direction:
                    break
            elif abs(size * slope @ direction) < 1e-16 * abs(value):
                break
            else:
                high = size
            size = (low + high) / 2 if high < np.inf else 2 * size
        if found is None:
            if not pairs:
                break
            pairs.clear()
            continue
        step, change = found[0] - x, found[2] - gradient
        if (curvature := step @ change) > 0:
            pairs.append((step, change, curvature))
        x, value, gradient, slope = found
        history.append(float(value))
        if len(history) > _MEMORY and history[-_MEMORY - 1] - value <= tol * abs(value):
            break
    return x, history


def minimize_within(objective: Objective, x: Array, most: int, tol: float, bounds: Array) -> tuple[Array, list[float]]:
    x = np.clip(x, *bounds)
    history = [float(objective(x)[0])]
    found = extra("scipy.optimize").minimize(
        objective, x, jac=True, method="L-BFGS-B", bounds=bounds.T,
        options={"maxiter": most, "ftol": tol**2, "gtol": tol},
        callback=lambda intermediate_result: history.append(float(intermediate_result.fun)),
    )  # fmt: skip
    return found.x, history
