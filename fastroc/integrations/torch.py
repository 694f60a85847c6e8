"""Merging across the ranks of `torch.distributed`.

Tensors need nothing from this module, since every fastroc function takes them.
"""

from __future__ import annotations

from typing import Any, TypeVar

import torch.distributed

from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from ..streaming import Accumulator, ClassAccumulator

__all__ = ["merge_across_ranks"]

_State = TypeVar("_State", Accumulator, ClassAccumulator, ThresholdCounts, ClassCounts)


def merge_across_ranks(state: _State, group: Any = None) -> _State:
    """Add up every rank's accumulator or counts, and return the same sum on each rank.

    Every rank of the group must call this, even one that saw no rows. `state` is not changed, so
    a second call counts nothing twice. Under NCCL, call `torch.cuda.set_device` first.

    Parameters
    ----------
    state : Accumulator, ClassAccumulator, ThresholdCounts or ClassCounts
        What this rank has counted.
    group : torch.distributed.ProcessGroup, optional
        The ranks to add up. By default, all of them.

    Returns
    -------
    Accumulator, ClassAccumulator, ThresholdCounts or ClassCounts
        The sum, of the same type as `state`. Outside a distributed run, it is a copy of `state`.

    Examples
    --------
    >>> import fastroc
    >>> from fastroc.integrations.torch import merge_across_ranks
    >>> accumulator = fastroc.Accumulator()
    >>> accumulator.update([1, 0], [0.9, 0.2])
    >>> merge_across_ranks(accumulator).compute().roc_auc()
    1.0
    """
    states: list[Any] = [state]
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        states = [None] * torch.distributed.get_world_size(group)
        torch.distributed.all_gather_object(states, state, group)
    return sum(states)  # type: ignore[return-value]
