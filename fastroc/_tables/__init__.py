"""The table of counts and its functions: areas, curves, summaries and merging."""
