"""How algorithms meet the engine: `columns.compute` makes a column, and `passes.Dataset` serves training."""
