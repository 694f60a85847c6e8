"""The `fastroc` command: a thin shell over the public API."""

import contextlib
import importlib.util
import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence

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
    if missing := [name for name in ("duckdb", "rich") if importlib.util.find_spec(name) is None]:
        raise ValueError(f'The command needs {missing[0]}. In fastroc\'s source folder, run: pip install ".[cli]"')
    from . import evaluation, figure, predictions, text

    with _progress() as show:
        show("Reading")
        rows = predictions.read(options)
        report, drawings = evaluation.evaluate(rows, options, show)
        if options.plot:
            show("Drawing")
            figure.save(drawings, rows.class_names, options.plot)
    return json.dumps(evaluation.for_json(report), indent=2, allow_nan=False) if options.json else text.render(report)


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
    except (ValueError, OSError, MemoryError) as error:
        print("fastroc:", *(str(error) or "There is not enough memory.").split(), file=sys.stderr)
        return 1
    return 0
