"""Stored state: files, checkpoints and pickles. docs/streaming.md describes the format."""
