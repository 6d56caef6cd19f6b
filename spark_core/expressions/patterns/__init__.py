"""Regular expressions: a tree that belongs to no language, its programs for the matcher, and Python's dialect."""
