"""Accumulators: the counts of a stream of batches, equal to those of one call on all the rows."""

from .binary import Accumulator
from .classes import ClassAccumulator

__all__ = ["Accumulator", "ClassAccumulator"]
