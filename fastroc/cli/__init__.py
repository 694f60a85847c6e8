"""The `fastroc` command: a thin shell over the public API."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from .. import warmup
from ..report.text import printable
from .arguments import parse


@contextlib.contextmanager
def _progress() -> Iterator[Callable[[str], None]]:
    """Show the current step and the time so far, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as display:
        task = display.add_task("Starting", total=None)
        yield lambda step: display.update(task, description=step, refresh=True)


def _run(argv: Sequence[str] | None) -> str:
    options = parse(argv)
    if options.command == "warmup":
        warmup(everything=True)
        return "Every kernel is ready."
    from . import reporting

    with _progress() as show:
        return reporting.run(options, show)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        print(_run(argv), flush=True)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or the flush at exit would fail again.
        return 1
    except ModuleNotFoundError as error:
        print(f'fastroc: The command needs {error.name}. In a clone, run: pip install ".[cli]"', file=sys.stderr)
        return 1
    except (ValueError, OSError, MemoryError) as error:
        print("fastroc:", printable(" ".join(str(error).split()) or "There is not enough memory."), file=sys.stderr)
        return 1
    return 0
