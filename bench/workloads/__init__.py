"""One module for each topic, with a list of `WORKLOADS`, or of `GROWTH`, or both."""
