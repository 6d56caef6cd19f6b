"""From syntax to typed plans, in one pass. Mistakes are found here, when a DataFrame is made."""

from collections.abc import Mapping

from spark_core.errors.depth import deep_recursion

from .. import syntax as s
from . import combining, joins, ordering, reshaping, selects, tables  # noqa: F401  (each declares its rules)
from .context import Analysis, Catalog
from .scopes import Output, Relation

__all__ = ["Catalog", "Output", "Relation", "analyze"]


def analyze(query: s.Query, catalog: Catalog, parameters: Mapping[str | int, s.Expression] | None = None) -> Relation:
    with deep_recursion:
        return Analysis(catalog, catalog.settings, parameters or {}, {}, {}).relation(query)
