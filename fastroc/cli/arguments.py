"""The command's flags."""

import argparse
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from .. import __version__


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastroc: {' '.join(message.split())} (see {self.prog} --help)\n")


def number(text: str) -> float:
    if math.isnan(value := float(text)):
        raise ValueError(text)
    return value


def share(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def picture(text: str) -> Path:
    path = Path(text)
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text} must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="fastroc", description="Fast, exact evaluation of classifiers.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"fastroc {__version__}")
    about = "Evaluate one or more binary models from a file of predictions."
    report = parser.add_subparsers(dest="command", required=True).add_parser(
        "report", help=about, description=about, allow_abbrev=False
    )
    report.add_argument("files", nargs="+", metavar="FILE", help="CSV, TSV, Parquet or JSON Lines; .gz, .zst and globs")

    add = report.add_argument_group("columns, in any letter case").add_argument
    add("--label", required=True, metavar="COLUMN", help="the true class")
    add("--score", required=True, action="append", metavar="COLUMN", help="a model's scores; repeat it to compare")
    add("--pos-label", metavar="VALUE", help="the positive class (default: 1 or true)")
    add("--weight", metavar="COLUMN", help="each row's weight")
    add(
        "--group",
        metavar="COLUMN",
        help="a patient, user or other unit: clusters the intervals, adds AUC within groups",
    )

    add = report.add_argument_group("threshold (default: the best F1)").add_argument
    add("--threshold", type=number, metavar="SCORE", help="flag rows that score at least this")
    add("--min-precision", type=share, metavar="SHARE", help="the most recall at this precision or more")
    add("--min-recall", type=share, metavar="SHARE", help="the most precision at this recall or more")

    add = report.add_argument_group("output").add_argument
    add("--plot", type=picture, metavar="FILE", help="write the figure as PNG, SVG or PDF")
    add("--json", action="store_true", help="print JSON in place of text")

    add = report.add_argument_group("reading (default: as DuckDB detects)").add_argument
    add("--format", choices=["csv", "parquet", "json"], help="if the file's name does not tell")
    add("--delimiter", metavar="TEXT", help=r"the column separator, such as ';' or '\t'")
    add("--quote", metavar="CHARACTER", help="the quotation mark")
    add("--skip", type=int, metavar="LINES", help="lines above the header")
    add("--comment", metavar="CHARACTER", help="ignore lines that start with this")
    add("--lenient", action="store_false", default=None, help="accept mixed line ends, stray quotes and extra fields")
    add("--decimal", choices=[".", ","], default=".", metavar="MARK", help="'.' or ','")
    add("--encoding", type=str.lower, choices=["utf-8", "utf-16", "latin-1"], help="the text's encoding")

    options = parser.parse_args(argv)
    if options.threshold is not None and (options.min_precision, options.min_recall) != (None, None):
        report.error("--threshold cannot be combined with --min-precision or --min-recall")
    return options
