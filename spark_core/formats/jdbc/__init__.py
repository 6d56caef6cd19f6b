"""Tables in PostgreSQL and SQLite, named by JDBC URLs and reached through ADBC."""

from .reading import open_table
from .writing import save

__all__ = ["open_table", "save"]
