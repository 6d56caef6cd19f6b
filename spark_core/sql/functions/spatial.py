"""Functions of geometries and vectors."""

from __future__ import annotations

from ..column import Column, ColumnOrName, call
from ._arguments import (
    given,
    literals,
    operand,
)


def st_asbinary(geo: ColumnOrName, endianness: ColumnOrName | None = None) -> Column:
    return call("st_asbinary", geo, *literals(endianness))


def st_geogfromwkb(wkb: ColumnOrName) -> Column:
    return call("st_geogfromwkb", wkb)


def st_geomfromwkb(wkb: ColumnOrName, srid: ColumnOrName | int | None = None) -> Column:
    return call("st_geomfromwkb", wkb, *given(operand(srid)))


def st_setsrid(geo: ColumnOrName, srid: ColumnOrName | int) -> Column:
    return call("st_setsrid", geo, operand(srid))


def st_srid(geo: ColumnOrName) -> Column:
    return call("st_srid", geo)


def vector_cosine_similarity(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("vector_cosine_similarity", left, right)


def vector_inner_product(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("vector_inner_product", left, right)


def vector_l2_distance(left: ColumnOrName, right: ColumnOrName) -> Column:
    return call("vector_l2_distance", left, right)


def vector_norm(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    return call("vector_norm", vector, *given(degree))


def vector_normalize(vector: ColumnOrName, degree: ColumnOrName | None = None) -> Column:
    return call("vector_normalize", vector, *given(degree))


def vector_avg(col: ColumnOrName) -> Column:
    return call("vector_avg", col)


def vector_sum(col: ColumnOrName) -> Column:
    return call("vector_sum", col)


def unwrap_udt(col: ColumnOrName) -> Column:
    return call("unwrap_udt", col)
