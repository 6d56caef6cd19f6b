"""Where tasks run: on the driver's threads, or in worker processes."""
