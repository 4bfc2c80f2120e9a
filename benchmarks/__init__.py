"""Benchmarks against the peers: ``python -m benchmarks --help``. Not installed."""
