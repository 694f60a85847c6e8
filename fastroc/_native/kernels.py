"""The compiled kernels: `kernels.packing.pack` is `pack` of `_kernels/packing.py`.

The first use of any of them opens their library.
"""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING

from . import loader

if TYPE_CHECKING:
    # A type checker reads each kernel's signature from its source.
    from .._kernels import appending as appending
    from .._kernels import areas as areas
    from .._kernels import blocks as blocks
    from .._kernels import calibration as calibration
    from .._kernels import chunks as chunks
    from .._kernels import counting as counting
    from .._kernels import curves as curves
    from .._kernels import few as few
    from .._kernels import histogram as histogram
    from .._kernels import influences as influences
    from .._kernels import labels as labels
    from .._kernels import merging as merging
    from .._kernels import network as network
    from .._kernels import packing as packing
    from .._kernels import pairs as pairs
    from .._kernels import partition as partition
    from .._kernels import places as places
    from .._kernels import planning as planning
    from .._kernels import pulls as pulls
    from .._kernels import rankings as rankings
    from .._kernels import resample as resample
    from .._kernels import row_values as row_values
    from .._kernels import segments as segments
    from .._kernels import softmax as softmax
    from .._kernels import summaries as summaries
    from .._kernels import text as text
    from .._kernels import ties as ties
    from .._kernels import weights as weights
    from .._kernels import wide as wide
else:

    def __getattr__(name: str) -> ModuleType:
        module = None if name.startswith("_") else loader.kernel_module(name)
        if module is None:
            raise AttributeError(f"There is no kernel module named {name!r}.")
        # Later uses find it here, and cost nothing.
        return globals().setdefault(name, module)
