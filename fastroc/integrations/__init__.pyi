# The integrations, for type checkers and editors. They are not in `__init__.py`, where PyInstaller
# would find the imports and put all these libraries in every app.

from . import dask as dask
from . import lightgbm as lightgbm
from . import spark as spark
from . import torch as torch
from . import torchmetrics as torchmetrics
from . import xgboost as xgboost
