"""The table of counts and its functions: areas, curves, summaries, merging and storage."""
