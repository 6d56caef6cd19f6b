"""R's formulas, as a pipeline of the other stages."""

from __future__ import annotations

import re
from itertools import count
from typing import Any

from spark_core import datatypes as t
from spark_core.errors import IllegalArgumentException
from spark_core.sql import DataFrame

from ..attributes import attribute_of, attributes_of, group
from ..engine import columns
from ..param.declaring import Values
from ..pipeline import Pipeline
from ..stages import Folder, OwnEstimator, OwnModel
from .assembling import Interaction, VectorAssembler, VectorSizeHint
from .categories import ORDERS, OneHotEncoder, StringIndexer

__all__ = ["ColumnPruner", "RFormula", "RFormulaModel", "VectorAttributeRewriter"]
Terms = list[tuple[str, ...]]  # each is the columns that interact; the intercept has none
_TOKEN = re.compile(r"`[^`]*`|[\w.]+|\S")


def _distinct(terms: Terms) -> Terms:
    found: dict[frozenset[str], tuple[str, ...]] = {}
    for term in terms:
        found.setdefault(frozenset(term), tuple(dict.fromkeys(term)))
    return list(found.values())


def _crossed(left: Terms, right: Terms) -> Terms:
    return _distinct([a + b for a in left for b in right])


class _Formula:
    def __init__(self, text: str, names: list[str]) -> None:
        self._text, self.has_intercept = text, True
        label, tilde, rest = text.partition("~")
        self.label, self._tokens = label.strip().strip("`"), _TOKEN.findall(rest)[::-1]
        self._others = [(name,) for name in names if name != self.label]
        self.terms = self._sum()
        if self._tokens or not tilde:
            raise self._error()

    def _error(self) -> Exception:
        place = f"at {self._tokens[-1]}" if self._tokens else "to its end"
        return IllegalArgumentException(f"The formula {self._text!r} cannot be read {place}.")

    def _takes(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in tokens else ""

    def _sum(self) -> Terms:
        terms: Terms = []
        sign = self._takes("-") or "+"
        while sign:
            if constant := self._takes("0", "1"):
                self.has_intercept = (constant == "1") == (sign == "+")
            elif sign == "+":
                terms = _distinct(terms + self._product())
            else:
                dropped = list(map(set, self._product()))
                terms = [own for own in terms if set(own) not in dropped]
            sign = self._takes("+", "-")
        return terms

    def _product(self) -> Terms:
        terms = self._interaction()
        while self._takes("*"):
            right = self._interaction()
            terms = _distinct(terms + right + _crossed(terms, right))
        return terms

    def _interaction(self) -> Terms:
        terms = self._power()
        while self._takes(":"):
            terms = _crossed(terms, self._power())
        return terms

    def _power(self) -> Terms:
        terms = base = self._atom()
        if self._takes("^"):
            if not (self._tokens and self._tokens[-1].isdigit()):
                raise self._error()
            for _ in range(min(int(self._tokens.pop()), len(base)) - 1):
                terms = _distinct(terms + _crossed(terms, base))
        return terms

    def _atom(self) -> Terms:
        if self._takes("("):
            terms = self._sum()
            if self._takes(")"):
                return terms
        elif self._takes("."):
            return list(self._others)
        elif self._tokens and re.match(r"[\w.`]", self._tokens[-1]):
            return [(self._tokens.pop().strip("`"),)]
        raise self._error()


class VectorAttributeRewriter(OwnModel):
    """Takes the names of a formula's own columns out of its features' names."""

    _fields = "vectorCol string; prefixesToRewrite map<string,string>"

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        attributes = attributes_of(df, name := self._data.vectorCol) or []
        for own in attributes:
            for old, new in self._data.prefixesToRewrite.items():
                own["name"] = own["name"].replace(old, new)
        return df.withMetadata(name, {"ml_attr": group(attributes)})


class ColumnPruner(OwnModel):
    _fields = "columnsToPrune array<string>"

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        return df.drop(*self._data.columnsToPrune)


class RFormula(
    OwnEstimator,
    params=f"""formula featuresCol labelCol forceIndexLabel stringIndexerOrderType={ORDERS}
    handleInvalid=error|skip|keep""",
):
    def __str__(self) -> str:
        return f"RFormula({self._values.formula or ''}) (uid={self.uid})"

    def _train(self, df: DataFrame, p: Values) -> Any:
        formula, numbers, invalid = _Formula(p.need("formula"), df.columns), count(), p.handleInvalid
        stages: list[Any] = []
        sources, prefixes, scratch, features = {}, {}, [], []

        def new_column(prefix: str) -> str:
            scratch.append(f"{self.uid}_{next(numbers)}c")
            prefixes[f"{scratch[-1]}_"] = prefix
            return scratch[-1]

        for name in dict.fromkeys(name for term in formula.terms for name in term):
            if isinstance(columns.field_of(df, name).dataType, t.StringType):
                sources[name], order = new_column(f"{name}_"), p.stringIndexerOrderType
                stages.append(
                    StringIndexer(inputCol=name, outputCol=sources[name], stringOrderType=order, handleInvalid=invalid)
                )
            elif columns.is_vector(df, name) and not attribute_of(df, name):
                stages.append(
                    VectorSizeHint(inputCol=name, size=columns.first_size(df, name), handleInvalid="optimistic")
                )
        drops_last = formula.has_intercept  # without an intercept, the first factor keeps all its levels
        for term in formula.terms:
            if len(term) > 1:
                features.append(new_column(""))
                stages.append(Interaction(inputCols=[sources.get(own, own) for own in term], outputCol=features[-1]))
            elif term[0] in sources:
                features.append(new_column(f"{term[0]}_"))
                stages.append(OneHotEncoder(inputCol=sources[term[0]], outputCol=features[-1], dropLast=drops_last))
                drops_last = True
            else:
                features.append(term[0])
        stages += [
            VectorAssembler(inputCols=features, outputCol=p.featuresCol, handleInvalid=invalid),
            VectorAttributeRewriter._of(None, vectorCol=p.featuresCol, prefixesToRewrite=prefixes),
            ColumnPruner._of(None, columnsToPrune=scratch),
        ]
        if formula.label in df.columns and (p.forceIndexLabel or df.schema[formula.label].dataType == t.STRING):
            stages.append(StringIndexer(inputCol=formula.label, outputCol=p.labelCol, handleInvalid=invalid))
        data = {"label": formula.label, "terms": list(map(list, formula.terms)), "hasIntercept": formula.has_intercept}
        return RFormulaModel._of(self, pipeline=Pipeline(stages=stages).fit(df), **data)


class RFormulaModel(OwnModel, of=RFormula):
    _fields = "label string; terms array<array<string>>; hasIntercept boolean"

    def __str__(self) -> str:
        terms = ",".join(own[0] if len(own) == 1 else f"{{{','.join(own)}}}" for own in self._data.terms)
        resolved = f"label={self._data.label}, terms=[{terms}], hasIntercept={str(self._data.hasIntercept).lower()}"
        return f"RFormulaModel(ResolvedRFormula({resolved})) (uid={self.uid})"

    def _save_data(self, folder: Folder) -> None:
        super()._save_data(folder)
        folder.save_stage(self._data.pipeline, "pipelineModel")

    def _load_data(self, folder: Folder, metadata: dict[str, Any]) -> None:
        super()._load_data(folder, metadata)
        self._data.pipeline = folder.load_stage("pipelineModel")

    def _apply(self, df: DataFrame, p: Values) -> DataFrame:
        df, label = self._data.pipeline.transform(df), self._data.label
        if p.labelCol in df.columns or label not in df.columns:
            return df
        number = columns.typed(df, label, t.NumericType | t.BooleanType, "numbers, booleans or strings")
        return df.withColumn(p.labelCol, number.cast("double"))
