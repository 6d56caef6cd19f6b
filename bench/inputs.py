"""Seeded columns of made-up data, for the jobs' generators. `python -m bench.inputs JOB SIZE` writes one input."""

import shutil
import sys

import numpy as np
import polars as pl

from bench import catalog

SEED = 2027
VOCABULARY = 200_000
COUNTRIES = ["Brasil", "Canada", "Deutschland", "España", "France", "India", "Türkiye", "USA", "Österreich", "日本"]
YEAR_START = 1_704_067_200  # 2024-01-01, UTC
YEAR_SECONDS = 366 * 86_400


class Inputs:
    def __init__(self, folder):
        self.folder = folder
        self.rng = np.random.default_rng(SEED)

    def ints(self, rows, low, high):
        return pl.Series(self.rng.integers(low, high, rows))

    def shuffled(self, rows):
        """Each number below `rows`, once."""
        return pl.Series(self.rng.permutation(rows))

    def skewed(self, rows, distinct, exponent=1.0):
        """Numbers below `distinct` under Zipf's law, as words, pages and products are: 0 is the most common."""
        shares = np.cumsum(np.arange(1, distinct + 1) ** -float(exponent))
        return pl.Series(np.searchsorted(shares, self.rng.random(rows) * shares[-1]))

    def amounts(self, rows, high):
        """Floats with two decimals."""
        return pl.Series(self.rng.integers(1, high * 100, rows) / 100)

    def normal(self, rows, spread):
        return pl.Series(self.rng.normal(0, spread, rows))

    def times(self, rows, pattern):
        """Moments in one year, ascending, written by a strftime pattern."""
        seconds = self.ints(rows, YEAR_START, YEAR_START + YEAR_SECONDS).sort()
        return (seconds * 1000).cast(pl.Datetime("ms")).dt.strftime(pattern)

    def pick(self, rows, choices):
        return pl.Series(choices).gather(self.ints(rows, 0, len(choices)))

    def countries(self, rows):
        return self.pick(rows, COUNTRIES)

    def vocabulary(self, size):
        """Lowercase words, the earlier ones shorter. One in 25 has a letter that is not ASCII."""
        lengths = (3.25 + 0.58 * np.log(np.arange(1, size + 1)) + self.rng.integers(-1, 3, size)).astype(int)
        letters = self.rng.choice(list("eeeettaaooiinnsshhrrdlcumwfgypbvk"), (size, lengths.max()))
        letters[24::25, 1] = self.rng.choice(list("éüñøжλ語"), size // 25)
        return pl.Series(["".join(row[:length]) for row, length in zip(letters.tolist(), lengths, strict=True)])

    def words(self, rows, distinct=VOCABULARY):
        return self.vocabulary(distinct).gather(self.skewed(rows, distinct))

    def lines(self, items, fewest, most, separator=" "):
        """The items, joined into lines of `fewest` to `most`."""
        lengths = self.rng.integers(fewest, most + 1, len(items) // fewest + 1)
        frame = pl.DataFrame({"line": np.repeat(np.arange(len(lengths)), lengths)[: len(items)], "item": items})
        return frame.group_by("line", maintain_order=True).agg("item")["item"].list.join(separator)

    def format(self, template, *columns):
        """The template's `{}`s filled from the columns."""
        first, *texts = template.split("{}")
        parts = [part for column, text in zip(columns, texts, strict=True) for part in (column, pl.lit(text))]
        return pl.select(pl.concat_str(pl.lit(first), *parts)).to_series()

    def mix(self, usual, share, unusual):
        """`usual`, with a share of its rows taken from another column, or from a list of choices."""
        other = self.pick(len(usual), unusual) if isinstance(unusual, list) else unusual
        return other.zip_with(pl.Series(self.rng.random(len(usual)) < share), usual.cast(other.dtype))

    def write(self, name, *, header=False, separator=",", **columns):
        frame = pl.DataFrame(columns)
        frame.write_csv(self.folder / name, include_header=header, separator=separator, quote_style="never")


def main(name, size):
    folder, job = catalog.data_folder(name, size), catalog.load(name)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    job["generate"](Inputs(folder), job["ROWS"][size])


if __name__ == "__main__":
    main(*sys.argv[1:])
