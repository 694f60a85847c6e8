"""Merging across the ranks of `torch.distributed`. Tensors need nothing from here: every function takes them."""

from typing import Any, TypeVar

import torch.distributed

from ..counts import ThresholdCounts
from ..multiclass import ClassCounts
from ..streaming import Accumulator, ClassAccumulator

__all__ = ["merge_across_ranks"]

_State = TypeVar("_State", Accumulator, ClassAccumulator, ThresholdCounts, ClassCounts)


def merge_across_ranks(state: _State, group: Any = None) -> _State:
    """Add up every rank's accumulator, or counts, and return the same sum on each of them.

    All ranks of the group must call it, those that saw no rows too. Their own state is left as it is, so calling
    it again counts nothing twice. Under NCCL, call `torch.cuda.set_device` first.

    Parameters
    ----------
    state : Accumulator, ClassAccumulator, ThresholdCounts or ClassCounts
        This rank's part.
    group : torch.distributed.ProcessGroup, optional
        By default all ranks. Outside a distributed run, the result is a copy of `state`.

    Returns
    -------
    The type of `state`.

    Examples
    --------
    >>> import fastroc
    >>> from fastroc.integrations.torch import merge_across_ranks
    >>> accumulator = fastroc.Accumulator()
    >>> accumulator.update([1, 0], [0.9, 0.2])
    >>> merge_across_ranks(accumulator).compute().roc_auc()
    1.0
    """
    parts: list[Any] = [state]
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        parts *= torch.distributed.get_world_size(group)
        torch.distributed.all_gather_object(parts, state, group)
    return sum(parts)  # type: ignore[return-value]
