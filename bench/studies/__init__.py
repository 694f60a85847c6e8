"""Simulations that measure how often an interval or a promise holds. Nothing here is timed."""
