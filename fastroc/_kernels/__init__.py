"""All of fastroc's Numba code: arrays in, arrays out. docs/kernel.md is the map.

Importing Numba takes longer than most scripts' metrics, so a module is imported when `_kernels.name` first asks for
it. Only `switch`, `dtypes` and `formulas`, which need no Numba, may be imported outright.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from . import appending as appending
    from . import areas as areas
    from . import blocks as blocks
    from . import curves as curves
    from . import deal as deal
    from . import histogram as histogram
    from . import merging as merging
    from . import packing as packing
    from . import pairs as pairs
    from . import ranks as ranks
    from . import resample as resample
    from . import segments as segments
    from . import sort as sort
    from . import split as split
    from . import spread as spread
    from . import summaries as summaries
    from . import tally as tally
    from . import wide as wide
else:

    def __getattr__(name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        return importlib.import_module(f"{__name__}.{name}")
