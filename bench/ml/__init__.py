"""Machine learning beside PySpark and scikit-learn."""
