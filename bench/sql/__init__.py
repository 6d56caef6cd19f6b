"""SQL benchmarks: `python -m bench.sql`."""
