"""Benchmarks, run records, and the papers' tables."""
