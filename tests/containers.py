"""The containers that users hold rows in. Each is made from an array, and has its values."""

import decimal

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import xarray as xr


class OnlyDLPack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def named(array):
    """A frame's columns."""
    return {
        f"c{number}": column.copy() for number, column in enumerate(array.reshape(len(array), -1).T)
    }


def with_unrelated_index(column):
    """Return a Series whose index depends on its values, to show that rows go by position."""
    rng = np.random.default_rng(list(column.tobytes()))
    return pd.Series(column, index=rng.integers(2**40, size=len(column)))


LAYOUTS = {
    "strided": lambda v: np.repeat(v, 2, axis=-1)[..., ::2],
    "reversed": lambda v: v[::-1].copy()[::-1],
    "column-major": np.asfortranarray,
    "read-only": lambda v: np.frombuffer(v.tobytes(), v.dtype).reshape(v.shape),
    "byte-swapped": lambda v: v.astype(v.dtype.newbyteorder()),
    "unaligned": lambda v: np.frombuffer(b"\0" + v.tobytes(), v.dtype, offset=1).reshape(v.shape),
    "column": lambda v: np.c_[v],
}
FOR_ANY_SHAPE = LAYOUTS | {
    "list": lambda v: v.tolist(),
    "tuple": lambda v: tuple(v.tolist()),
    "objects": lambda v: v.astype(object),
    "decimals": lambda v: np.frompyfunc(decimal.Decimal, 1, 1)(v.astype(object)).tolist(),
    "float16": lambda v: v.astype(np.float16),
    "float32": lambda v: v.astype(np.float32),
    "long double": lambda v: v.astype(np.longdouble),
    "nothing masked": lambda v: np.ma.array(v, mask=False),
    "pandas frame": lambda v: pd.DataFrame(named(v)),
    "polars frame": lambda v: pl.DataFrame(named(v)),
    "arrow table": lambda v: pa.table(named(v)),
    "dask": lambda v: da.from_array(v, 30),
    "xarray": xr.DataArray,
    "lazy xarray": lambda v: xr.DataArray(da.from_array(v, 30)),
    "dlpack": OnlyDLPack,
}
FOR_COLUMNS = {
    "pandas": with_unrelated_index,
    "pandas nullable": lambda v: pd.Series(v).convert_dtypes(),
    "pandas categorical": lambda v: pd.Series(pd.Categorical(v, np.unique(v)[::-1])),
    "polars": pl.Series,
    "arrow": pa.array,
    "arrow chunks": lambda v: pa.chunked_array([v[:2], v[2:]]),
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
}
FOR_TEXT = {
    "list": lambda v: v.tolist(),
    "objects": lambda v: v.astype(object),
    "StringDType": lambda v: v.astype(np.dtypes.StringDType()),
    "pandas": pd.Series,
    "pandas categorical": lambda v: pd.Categorical(v, ["unused", *np.unique(v)[::-1]]),
    "polars": pl.Series,
    "polars categorical": lambda v: pl.Series(v, dtype=pl.Categorical),
    "polars enum": lambda v: pl.Series(v, dtype=pl.Enum(["unused", *np.unique(v)[::-1].tolist()])),
    "arrow": pa.array,
    "arrow dictionary": lambda v: pa.array(v).dictionary_encode(),
}
