"""fastroc inside other libraries, with one module for each.

dask, spark
    Exact metrics of data that is spread over a cluster.
lightgbm, xgboost
    `eval_metric`, for logs and early stopping.
torch
    `merge_across_ranks`, for a distributed training loop.
torchmetrics
    Exact `AUROC`, `ROC` and their kin, and the rest of torchmetrics under one import.

Each module is imported on first use, so none of these libraries is needed until then.
"""

import importlib
from types import ModuleType

_MODULES = ("dask", "lightgbm", "spark", "torch", "torchmetrics", "xgboost")


def __getattr__(name: str) -> ModuleType:
    if name not in _MODULES:
        raise AttributeError(f"{__name__} has no module {name!r}. It has {', '.join(_MODULES)}.")
    try:
        return importlib.import_module(f"{__name__}.{name}")
    except ModuleNotFoundError as error:
        # help() reads every name that dir() lists, and passes over only an AttributeError.
        raise AttributeError(
            f"{__name__}.{name} needs {error.name}, which is not installed."
        ) from error


def __dir__() -> list[str]:
    private_names = [name for name in globals() if name.startswith("_")]
    return [*_MODULES, *private_names]
