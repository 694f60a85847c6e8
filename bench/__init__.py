"""Benchmarks of fastroc, beside other libraries. docs/benchmarks.md lists the commands."""
