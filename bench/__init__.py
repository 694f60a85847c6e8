"""Benchmarks against other libraries. docs/benchmarks.md lists the commands."""
