"""Gradient boosting: each tree is fitted to how the loss would fall if the scores so far changed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..engine.arrays import Array
from ..engine.passes import Dataset, Memo
from .growing import Forest, Rules, grow
from .trees import Tree

Pointwise = Callable[[Array, Array], Array]
# Of labels and scores: the loss, and its slope downhill. A classification's labels are -1 and 1.
LOSSES: dict[str, tuple[Pointwise, Pointwise]] = {
    "squared": (lambda y, score: np.square(y - score), lambda y, score: 2 * (y - score)),
    "absolute": (lambda y, score: abs(y - score), lambda y, score: np.where(y < score, -1.0, 1.0)),
    "logistic": (
        lambda y, score: 2 * np.logaddexp(0, -2 * y * score),
        lambda y, score: 4 * y / (1 + np.exp(2 * y * score)),
    ),
}


def boost(data: Dataset, held_out: Dataset | None, rules: Rules, p: Any) -> tuple[list[Tree], list[float]]:
    (loss, downhill), forests, weights = LOSSES[p.lossType], list[Forest](), [1.0] + [p.stepSize] * p.maxIter
    trained, checked = Memo(data.memory // 8), Memo(data.memory // 8)

    def state(memo: Memo, key: Any, bins: Array, labels: Array) -> tuple[Array, Array]:
        done, scores, slopes = memo.get(key, (0, 0.0, labels))
        if done < len(forests):
            for forest, weight in zip(forests[done:], weights[done:], strict=False):
                scores = scores + weight * forest.predict(bins)
            memo.keep(key, (len(forests), scores, slopes := downhill(labels, scores)), 16 * len(labels))
        return scores, slopes

    def error(key: Any, bins: Array, labels: Array, each: Array) -> tuple[float, float]:
        each = np.ones(len(labels)) if each is None else each
        return each @ loss(labels, state(checked, key, bins, labels)[0]), each.sum()

    least, best = np.inf, 0
    for number in range(max(p.maxIter, 1)):
        forests.append(grow(data, rules, range(number, number + 1), lambda *chunk: state(trained, *chunk)[1]))
        if held_out:
            current = np.divide(*held_out.total(error))
            if least - current < p.validationTol * max(current, 0.01):
                break
            least = current
        best = number + 1
    return [forest.trees(1)[0] for forest in forests[:best]], weights[:best]
