"""From a query to stages: syntax, analysis, optimization, and physical planning as the stages finish."""
