"""The progress bar of a long bootstrap."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

# A shorter wait needs no bar.
DELAY_SECONDS = 2.0


@contextlib.contextmanager
def progress_bar(n_resamples: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call, from any thread, with each number of resamples that are done.

    tqdm shows its bar on a terminal or in a notebook, and nothing in a log. It is imported only
    once the bar is due, since that takes as long as a short bootstrap does.
    """
    due = time.monotonic() + DELAY_SECONDS
    lock = threading.Lock()
    n_done = 0
    bar: Any = None

    def advance(n_more: int) -> None:
        nonlocal n_done, bar
        with lock:
            n_done += n_more
            if bar is not None:
                bar.update(n_more)
            elif time.monotonic() >= due:
                from tqdm.auto import tqdm

                bar = tqdm(
                    desc="Resampling", total=n_resamples, initial=n_done, leave=False, disable=None
                )

    try:
        yield advance
    finally:
        if bar is not None:
            bar.close()
