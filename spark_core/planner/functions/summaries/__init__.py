"""The aggregates that are functions of a list or a set of their group's values."""
