"""Users' functions in queries, as tasks run them."""
