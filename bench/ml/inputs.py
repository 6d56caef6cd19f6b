"""Seeded inputs. A tenth of each is held out."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

FEATURES = 28
JOBS = {
    "logistic": ("table", "accuracy"),
    "kmeans": ("blobs", "mean squared distance"),
    "forest": ("table", "accuracy"),
    "boosting": ("table", "accuracy"),
    "als": ("ratings", "RMSE"),
    "text": ("documents", "accuracy"),
}


def _columns(matrix):
    return {f"x{at}": np.ascontiguousarray(own) for at, own in enumerate(matrix.T)}


def table(draw, scale):
    x = draw.normal(size=(int(500_000 * scale), FEATURES)) @ (np.eye(FEATURES) + draw.normal(0, 0.15, (FEATURES,) * 2))
    signal = x[:, :12] @ draw.normal(size=12) + 2 * x[:, 0] * x[:, 1] + 2 * np.sin(2 * x[:, 2])
    return _columns(x) | {"label": 1.0 * (signal + draw.logistic(size=len(x)) > 0)}


def blobs(draw, scale):
    rows = int(500_000 * scale)
    return _columns(
        draw.normal(0, 0.4, (200, FEATURES))[draw.integers(0, 200, rows)] + draw.normal(size=(rows, FEATURES))
    )


def ratings(draw, scale):
    rows, users, items = int(2_000_000 * scale), int(20_000 * scale), 5000
    user, item = draw.integers(0, users, rows), (items * draw.random(rows) ** 2).astype(int)
    liking = (draw.normal(0, 0.6, (users, 6))[user] * draw.normal(0, 0.6, (items, 6))[item]).sum(axis=1)
    return {"user": user, "item": item, "rating": 3 + liking + draw.normal(0, 0.5, rows)}


def documents(draw, scale):
    words = (30_000 * draw.random((int(100_000 * scale), 40)) ** 4).astype(int)
    labels = draw.normal(size=30_000)[words].sum(axis=1) + draw.logistic(size=len(words))
    return {
        "text": [" ".join(map("Word{}".format, own)) for own in words.tolist()],
        "label": 1.0 * (labels > np.median(labels)),
    }


def write(folder, jobs, scale):
    for name in {JOBS[job][0] for job in jobs}:
        rows = pa.table(globals()[name](np.random.default_rng(1), scale))
        pq.write_table(rows[len(rows) // 10 :], f"{folder}/{name}-train.parquet", row_group_size=len(rows) // 20)
        pq.write_table(rows[: len(rows) // 10], f"{folder}/{name}-test.parquet")
