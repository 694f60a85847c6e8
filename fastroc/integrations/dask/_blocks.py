"""Dask arguments as blocks whose rows match, and a graph of tasks on those blocks."""

from __future__ import annotations

import math
import uuid
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import dask.array
from dask.delayed import Delayed
from dask.highlevelgraph import HighLevelGraph

from ... import _tuning
from ..._inputs.arrays import as_array
from ..._inputs.frames import column_names
from ..._inputs.lazy import check_one_order
from ..._inputs.values import check_rows
from ..._threads import blocks

if TYPE_CHECKING:
    import dask.dataframe
    import pandas

Column: TypeAlias = "dask.array.Array | dask.dataframe.Series"
Matrix: TypeAlias = "dask.array.Array | dask.dataframe.DataFrame"
# The name under which Dask knows a task's result.
Key: TypeAlias = Hashable


def as_arguments(
    y_true: Any, y_score: Any, sample_weight: Any, keys: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Return the arguments that were given by their names, if all are of one Dask kind."""
    arguments = {"y_true": y_true, "y_score": y_score}
    if sample_weight is not None:
        arguments["sample_weight"] = sample_weight
    arguments.update(keys or {})

    for name, value in arguments.items():
        if not hasattr(type(value), "to_delayed"):
            raise TypeError(
                f"{name} is of type {type(value).__name__}. Pass Dask arrays or dataframe "
                "columns. For data in memory, use fastroc's own function."
            )
    if len({is_array(value) for value in arguments.values()}) > 1:
        raise TypeError(
            "Pass only arrays or only columns of one dataframe: Dask keeps no common row order "
            "for a mix."
        )
    if not is_array(y_score):
        arguments["y_score"] = _without_unknown_order(y_score)
    return arguments


def _without_unknown_order(scores: Any) -> Any:
    """Drop the order of categories that Dask does not know, since each block may have its own.

    Validation then refuses them, unless they are numbers.
    """
    if scores.ndim == 1:
        if getattr(scores.dtype, "ordered", False) and not scores.cat.known:
            return scores.cat.as_unordered()
        return scores

    for name, dtype in scores.dtypes.items():
        if getattr(dtype, "ordered", False):
            scores = scores.copy()
            scores[name] = _without_unknown_order(scores[name])
    return scores


def is_array(value: object) -> bool:
    return isinstance(value, dask.array.Array)


def width_of(value: Any) -> int:
    """Return the number of values in each row of an array, a series or a dataframe."""
    if is_array(value):
        return math.prod(value.shape[1:])
    # A dataframe's `shape` would build a graph that counts its rows.
    return 1 if value.ndim == 1 else len(value.columns)


def check_single_columns(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        if value.ndim > 2 or width_of(value) != 1:
            raise ValueError(f"{name} has {value.ndim} dimensions. Pass one column.")


def count_class_columns(arguments: Mapping[str, Any]) -> int:
    """Return the number of scores in each row, having checked that there are several."""
    for name, value in arguments.items():
        if value.ndim > 2:
            raise ValueError(
                f"{name} has {value.ndim} dimensions. Reshape it to a row for each sample, with "
                "any classes in columns."
            )

    scores = arguments["y_score"]
    n_columns = width_of(scores)
    if not is_array(scores) and scores.ndim == 1 and scores.dtype.kind == "O":
        # The series may hold a vector in each row. Only the data can tell how long those are.
        first_row = scores.head(1, npartitions=-1)
        n_columns = as_array(first_row, "y_score").size
    if n_columns < 2:
        raise ValueError(
            "y_score needs a column for each of two or more classes. For one class, use "
            "threshold_counts."
        )
    return n_columns


def aligned_arrays(arrays: Mapping[str, dask.array.Array]) -> list[dask.array.Array]:
    """Return the arrays in the row blocks of any `y_score`, with each row in a single block."""
    check_one_order(list(arrays.values()))
    sized = {name: _with_known_length(array) for name, array in arrays.items()}
    for name, array in sized.items():
        if name != "y_true":
            check_rows(sized["y_true"], array, name)

    row_blocks = sized.get("y_score", sized["y_true"]).chunks[0]
    return [array.rechunk((row_blocks, *array.shape[1:])) for array in sized.values()]


def _with_known_length(array: dask.array.Array) -> dask.array.Array:
    """Find the sizes of an array's blocks if a filter or a dataframe left them unknown."""
    if math.isnan(array.shape[0]):
        return array.copy().compute_chunk_sizes()
    return array


def joined_frame(columns: Sequence[Any]) -> dask.dataframe.DataFrame:
    """Return one dataframe with all the columns of these series and dataframes, in order.

    Dask optimises separate columns separately. Each could then get a shuffle of its own, which
    would leave its rows in another order.
    """
    return columns[0].map_partitions(
        _side_by_side, *columns[1:], enforce_metadata=False, clear_divisions=True
    )


def _side_by_side(*partitions: pandas.Series | pandas.DataFrame) -> pandas.DataFrame:
    """Join partitions that hold the same rows. The columns are named "0", "1" and so on."""
    import pandas

    index = partitions[0].index
    columns = []
    for partition in partitions:
        if not partition.index.equals(index):
            raise ValueError(
                "The columns' partitions hold different rows. Pass columns of one dataframe."
            )
        if partition.ndim == 1:
            columns.append(partition)
        else:
            columns.extend(column for _, column in partition.items())
    # Without their index, columns are matched by position even where index values repeat.
    numbered = {str(number): each.reset_index(drop=True) for number, each in enumerate(columns)}
    return pandas.DataFrame(numbered, copy=False)


def call_on_block(number: int, function: Callable[..., Any], *columns: object) -> Any:
    """Call a function on one block's columns. If it refuses them, say which block that was."""
    try:
        return function(*columns)
    except ValueError as error:
        raise ValueError(f"In block {number}, whose rows count from 0: {error}") from error


def _call_on_partition(
    names: list[list[Hashable] | None],
    number: int,
    function: Callable[..., Any],
    partition: pandas.DataFrame,
) -> Any:
    """Split a partition of `joined_frame` into the arguments again, and call the function.

    `names` has an item for each argument: the names of a frame's columns, or None for one column.
    """
    columns = []
    start = 0
    for own_names in names:
        if own_names is None:
            columns.append(partition.iloc[:, start])
            start += 1
        else:
            frame = partition.iloc[:, start : start + len(own_names)]
            columns.append(frame.set_axis(own_names, axis="columns"))
            start += len(own_names)
    return call_on_block(number, function, *columns)


class Graph:
    """Tasks on the blocks of some arguments, which `as_arguments` has checked.

    All tasks go into one layer. A `dask.delayed` for each would copy every earlier layer, which
    takes quadratic time. Every task is a pure function of its inputs, so the scheduler can repeat
    whatever a lost worker held.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._name = uuid.uuid4().hex
        self._tasks: dict[Key, object] = {}
        self._call: Callable[..., Any]

        # Each source is a list of blocks: one source for each array, or one for a whole frame.
        if is_array(arguments["y_true"]):
            # Optimising the arrays separately would compute a common input once for each.
            arrays = aligned_arrays(arguments)
            self._sources = [array.to_delayed(optimize_graph=False).ravel() for array in arrays]
            self._call = call_on_block
        else:
            columns = list(arguments.values())
            self._sources = [joined_frame(columns).to_delayed()]
            names = [column_names(column) if width_of(column) > 1 else None for column in columns]
            self._call = partial(_call_on_partition, names)

    def add(self, name: str, function: Callable[..., object], *inputs: Key) -> Key:
        """Add a task that calls the function on the results of other tasks, and return its key.

        Bind any other argument with `partial`, so that Dask cannot mistake it for a key.
        """
        key = (f"{name}-{self._name}", len(self._tasks))
        self._tasks[key] = (function, *inputs)
        return key

    def add_for_each_block(self, function: Callable[..., object]) -> list[Key]:
        """Add a task for each block, which calls the function on that block of every argument."""
        keys = []
        for number, block in enumerate(zip(*self._sources, strict=True)):
            inputs = [source.key for source in block]
            keys.append(self.add("count", partial(self._call, number, function), *inputs))
        return keys

    def add_tree(self, combine: Callable[..., object], keys: list[Key]) -> Key:
        """Add tasks that combine these results a few at a time, and return the last one's key."""
        while len(keys) > 1:
            groups = blocks(0, len(keys), _tuning.DASK_FAN)
            keys = [self.add("sum", combine, *keys[group]) for group in groups]
        return keys[0]

    def compute(self, key: Key) -> Any:
        """Run the graph on the current scheduler, and return one task's result."""
        # All blocks of a source share one graph, so the first block brings in the rest.
        dependencies = [source[0] for source in self._sources]
        graph = HighLevelGraph.from_collections(self._name, self._tasks, dependencies)
        return Delayed(key, graph, layer=self._name).compute()
