"""The command's flags."""

import argparse
import io
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .header import fold


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fastroc: {' '.join(message.split())} (see {self.prog} --help)\n")


class _Once(argparse.Action):
    """By default, argparse would let a second value replace the first."""

    def __call__(self, parser: Any, options: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        if self.dest in (given := vars(options).setdefault("given", set())):
            parser.error(f"{flag} can be given only once")
        given.add(self.dest)
        setattr(options, self.dest, value)


def number(text: str) -> float:
    if math.isnan(value := float(text)):
        raise ValueError(text)
    return int(text) if abs(value) >= 2**53 and text.lstrip("+-").isdigit() and abs(value) <= 2**64 else value


def share(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def level(text: str) -> float:
    if (value := share(text)) in (0, 1):
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def count(text: str) -> int:
    if (value := int(text)) < 0:
        raise ValueError(text)
    return value


def codec(text: str) -> str:
    try:
        io.TextIOWrapper(io.BytesIO(), text)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{text} is not one of Python's text codecs, such as cp1252") from None
    return text


def separator(text: str) -> str:
    return text.replace(r"\t", "\t")


def character(text: str) -> str:
    if len(text) > 1:
        raise ValueError(text)
    return text


def output(text: str) -> Path:
    if not (path := Path(text)).parent.is_dir():
        raise argparse.ArgumentTypeError(f"the folder {path.parent} does not exist")
    return path


def picture(text: str) -> Path:
    if Path(text).suffix.lower() not in (".png", ".svg", ".pdf"):
        raise argparse.ArgumentTypeError(f"{text} must end in .png, .svg or .pdf")
    return output(text)


def page(text: str) -> Path:
    if Path(text).suffix.lower() not in (".html", ".htm"):  # Or `--html p.csv` would overwrite the predictions.
        raise argparse.ArgumentTypeError(f"{text} must end in .html")
    return output(text)


def _add_flags(report: argparse.ArgumentParser) -> None:
    report.register("action", None, _Once)
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    about = "CSV, TSV, Parquet, JSON Lines or .xlsx, compressed or not; a glob; or - for standard input"
    report.add_argument("files", nargs="+", metavar="FILE", help=about)

    add = report.add_argument_group("columns, in any letter case").add_argument
    add("--label", required=True, metavar="COLUMN", help="the true class")
    add("--score", required=True, **several, help="a model's scores; repeat it for more models, or for each class")
    add("--weight", metavar="COLUMN", help="each row's sampling weight")
    add("--by", **several, help="a country, site or other slice: adds a line of figures for each value; may repeat")
    about = "a patient, user or other unit with several rows: clusters the intervals, and adds one mean AUC within "
    add("--group", **several, help=about + "groups; may repeat. For figures for each value, use --by")

    add = report.add_argument_group("classes").add_argument
    add("--pos-label", metavar="VALUE", help="the positive class, against all others (default: 1 or true)")
    add("--lower-is-positive", action="store_true", help="low scores mean the positive class")
    about = "the class of each --score, in order, unless the columns' names tell"
    add("--class", dest="classes", action="append", metavar="VALUE", help=about)
    add("--from-logits", action=argparse.BooleanOptionalAction, help="take the softmax of many classes' scores, or not")

    add = report.add_argument_group("threshold (default: the best F1, or of many classes the top score)").add_argument
    add("--threshold", type=number, metavar="SCORE", help="flag rows that score at least this")
    rates = ["f1", "youden", "mcc", "accuracy", "precision", "recall", "specificity"]
    add("--best", choices=rates, metavar="RATE", help=f"the best {', '.join(rates[:-1])} or {rates[-1]}")
    add("--min-precision", type=share, metavar="SHARE", help="the most recall at this precision or more")
    add("--min-recall", type=share, metavar="SHARE", help="the most precision at this recall or more")
    add("--min-specificity", type=share, metavar="SHARE", help="the most recall at this specificity or more")
    add("--floor-confidence", type=level, metavar="LEVEL", help="make those floors hold on new data, say at 0.95")

    add = report.add_argument_group("intervals").add_argument
    add("--confidence", type=level, default=0.95, metavar="LEVEL", help="their level (default: 0.95)")
    add("--method", choices=["delong", "score"], default="delong", help="score suits small samples")

    add = report.add_argument_group("output").add_argument
    add("--plot", type=picture, metavar="FILE", help="write the figure as PNG, SVG or PDF")
    add("--html", type=page, metavar="FILE", help="write the tables and the figure as one self-contained page")
    add("--json", action="store_true", help="print JSON in place of text")

    add = report.add_argument_group("reading (most files need none of these)").add_argument
    add("--drop-missing", action="store_true", help="drop rows with a blank value, or NA for a label or number")
    add("--decimal", choices=[".", ","], metavar="MARK", help="'.' or ',', where 1,234 could be either")
    add("--encoding", type=codec, help="any of Python's codecs, such as cp1250")
    add("--sheet", metavar="NAME", help="if several sheets of a workbook hold the columns")
    add("--format", choices=["csv", "parquet", "json", "xlsx"], help="if neither content nor name tells")
    add("--delimiter", type=separator, metavar="TEXT", help="unless it is a comma, semicolon, tab, bar or space")
    add("--quote", type=character, metavar="CHARACTER", help="the quotation mark, or '' for none")
    add("--skip", type=count, metavar="LINES", help="lines to pass over before looking for the header")
    add("--comment", metavar="CHARACTER", help="ignore lines that start with this")
    add("--lenient", action="store_true", default=None, help="let stray quotes and uneven rows pass, with a note")


def _mistake(options: argparse.Namespace) -> str | None:
    has_floor = (options.min_precision, options.min_recall, options.min_specificity) != (None,) * 3
    if options.threshold is not None and (has_floor or options.best):
        return "--threshold cannot be combined with --best, --min-precision, --min-recall or --min-specificity"
    if options.floor_confidence and (not has_floor or options.group or options.weight):
        return "--floor-confidence needs a floor such as --min-precision, and cannot go with --group or --weight"
    if options.classes and (len(options.classes) != len(options.score) or options.pos_label is not None):
        return "--class must be given once for each --score, and cannot be combined with --pos-label"
    if len(set(map(fold, options.score))) < len(options.score):
        return "--score names the same column twice"
    return None


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _Parser(prog="fastroc", description="Fast, exact evaluation of classifiers.", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=f"fastroc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    about = "Evaluate one or more models from a file of predictions."
    _add_flags(report := commands.add_parser("report", help=about, description=about, allow_abbrev=False))
    about = "Compile every kernel and cache it on disk, as when building an image."
    commands.add_parser("warmup", help=about, description=about)
    options = parser.parse_args(argv)
    if options.command == "report" and (mistake := _mistake(options)):
        report.error(mistake)
    return options
