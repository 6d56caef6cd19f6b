"""Moves rows between partitions: which bucket a row goes to, and how a reducer takes its buckets in small pieces."""
