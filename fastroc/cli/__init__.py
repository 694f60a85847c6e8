"""The `fastroc` command, which reads files of predictions and passes them to `evaluate`.

`fastroc report` goes through these modules, in this order:

    arguments     parses and checks the flags
    files         expands globs and folders, and undoes compression
    readers       loads the named columns of each file into DuckDB, whatever its format
    combined      joins the rows of all files in one table
    vectors       splits a column of probability vectors into a column for each class
    categories    turns the columns of labels, groups and slices into integer codes
    numbers       turns the columns of scores and weights into numbers
    classes       decides which class is positive, or which class each score column is for
    totals        refuses a totals row that would count as negative
    predictions   runs the steps above, and deals with missing values
    reporting     calls `evaluate` and writes the report

Only `arguments` is imported at the start, since the others need the `cli` extra.
"""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from .._warmup import warmup
from ..report.text import printable
from .arguments import parse

# What shells report for a program that Ctrl-C stopped.
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command with these arguments, or with the process's own. Return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may hold characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")

    try:
        print(_run(argv), flush=True)
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python flushes standard output again at exit,
        # which would fail in the same way unless the output is sent elsewhere.
        discard = os.open(os.devnull, os.O_WRONLY)
        os.dup2(discard, sys.stdout.fileno())
        return 1
    except ModuleNotFoundError as error:
        _print_error(f'The command needs {error.name}. In a clone, run: pip install ".[cli]"')
        return 1
    except (ValueError, OSError, MemoryError) as error:
        # Python's own MemoryError has no message.
        _print_error(str(error) or "There is not enough memory.")
        return 1
    return 0


def _run(argv: Sequence[str] | None) -> str:
    """Carry out the subcommand, and return the text for standard output."""
    options = parse(argv)
    if options.command == "warmup":
        warmup()
        return "Every kernel is ready."

    from . import reporting

    with _progress_display() as show_step:
        return reporting.run(options, show_step)


def _print_error(message: str) -> None:
    """Print the message as one line on standard error."""
    one_line = " ".join(message.split())
    print("fastroc:", printable(one_line), file=sys.stderr)


@contextlib.contextmanager
def _progress_display() -> Iterator[Callable[[str], None]]:
    """Yield a function that shows the current step and the time so far, on a terminal only."""
    if not sys.stderr.isatty():
        yield lambda step: None
        return

    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    display = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    with display:
        task = display.add_task("Starting", total=None)
        yield lambda step: display.update(task, description=step, refresh=True)
