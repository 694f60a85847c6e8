"""All of fastroc's Numba code: arrays in, arrays out. docs/kernel.md is the map.

Importing Numba takes longer than most scripts' metrics, so a module is imported when `_kernels.name` first asks for
it. Only `switch`, `dtypes` and `formulas`, which need no Numba, may be imported outright.
"""

import importlib
import logging  # noqa: F401
import os
import threading
from types import ModuleType
from typing import TYPE_CHECKING

# A child forked while another thread imports Numba or compiles would inherit their locks held for ever.
# Numba needs logging's lock meanwhile, so a fork must take ours first: the later of two registrations runs first.
loading = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=loading.acquire, after_in_parent=loading.release, after_in_child=loading.release)

if TYPE_CHECKING:
    from . import appending as appending
    from . import areas as areas
    from . import blocks as blocks
    from . import curves as curves
    from . import deal as deal
    from . import few as few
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
        with loading:
            return importlib.import_module(f"{__name__}.{name}")
