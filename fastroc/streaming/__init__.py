"""Accumulators: the counts of a stream of batches, equal to those of one call on all the rows.

A row passes through up to three stages, each in a module of its own:

1. `append_buffer`: plain binary batches are checked and copied into one long array.
2. `pending`: checked rows wait, unsorted, for as long as that takes less memory than their counts.
3. `base`: the pending rows are sorted and counted, and their table is added to the earlier ones.

`binary` and `classes` have the two public classes.
"""

from .binary import Accumulator
from .classes import ClassAccumulator

__all__ = ["Accumulator", "ClassAccumulator"]
