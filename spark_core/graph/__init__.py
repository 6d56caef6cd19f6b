"""Graphs of DataFrames, with the API of `graphframes`."""

from .graphframe import GraphFrame

__all__ = ["GraphFrame"]
