"""The code of benchmarks/speed-table."""
