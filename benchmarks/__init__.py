"""Measurements for the docs. Run them from the project's folder with benchmarks/run."""
