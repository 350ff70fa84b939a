"""This package implements benchmarks/speed-table."""
