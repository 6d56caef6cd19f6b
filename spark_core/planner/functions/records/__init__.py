"""CSV and JSON records to and from typed values, for files and for `from_json` and its kin."""
