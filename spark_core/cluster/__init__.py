"""Where tasks run: on the driver's threads, in worker processes, or on the nodes of a Ray cluster."""
