"""The command's flags, their help, and the rules for combining them."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import Any, NoReturn

from .. import __version__
from . import flag_values

_RATES = ("f1", "youden", "mcc", "accuracy", "precision", "recall", "specificity")


def parse(argv: Sequence[str] | None) -> argparse.Namespace:
    """Return the options. After a mistake, print one line about it and exit with status 2."""
    parser = _Parser(
        prog="fastroc", description="Fast, exact evaluation of classifiers.", allow_abbrev=False
    )
    parser.add_argument("--version", action="version", version=f"fastroc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)

    summary = "Evaluate one or more models from files of predictions."
    report = commands.add_parser(
        "report",
        help=summary,
        description=summary,
        usage="%(prog)s FILE [FILE ...] --label COLUMN --score COLUMN [options]",
        epilog="example: fastroc report predictions.csv --label y --score old --score new",
        allow_abbrev=False,
    )
    _add_report_arguments(report)

    commands.add_parser(
        "warmup",
        help="Check that the kernels load, and compile any that are missing.",
        description="Check that the kernels load. They are compiled when fastroc is installed, so "
        "this is rarely needed. Any that are missing for this processor are compiled now, into "
        "the user's cache, and not during the first evaluation.",
    )

    options = parser.parse_args(argv)
    if options.command == "report":
        _check_threshold_flags(report, options)
        _check_score_flags(report, options)
    return options


class _Parser(argparse.ArgumentParser):
    """A parser that reports a mistake in one line, without the usage text."""

    def error(self, message: str) -> NoReturn:
        one_line = " ".join(message.split())
        self.exit(2, f"fastroc: {one_line} (see {self.prog} --help)\n")


class _StoreOnce(argparse.Action):
    """Store a flag's value and refuse a second one, where argparse would keep the last."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        already_given = vars(namespace).setdefault("already_given", set())
        if self.dest in already_given:
            parser.error(f"{option_string} can be given only once")
        already_given.add(self.dest)
        setattr(namespace, self.dest, values)


def _add_report_arguments(parser: argparse.ArgumentParser) -> None:
    # This is the action of every argument that names no other.
    parser.register("action", None, _StoreOnce)
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a CSV, TSV, Parquet, JSON or .xlsx file, which may be compressed; a quoted glob; "
        "a folder of Parquet files; or - for standard input",
    )
    _add_column_flags(parser)
    _add_class_flags(parser)
    _add_threshold_flags(parser)
    _add_interval_flags(parser)
    _add_output_flags(parser)
    _add_reading_flags(parser)
    _add_csv_flags(parser)


def _add_column_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "columns",
        "Letter case does not matter in their names. In JSON and Parquet, a name such as "
        "scores.judge selects a field inside a column.",
    )
    group.add_argument("--label", required=True, metavar="COLUMN", help="each row's true class")
    group.add_argument(
        "--score",
        required=True,
        action="append",
        default=[],
        metavar="COLUMN",
        help="a model's scores. Repeat it to compare models, or to give a column for each class. "
        "A column may also hold vectors, with an entry for each class",
    )
    group.add_argument("--weight", metavar="COLUMN", help="each row's sampling weight")
    group.add_argument(
        "--by",
        action="append",
        default=[],
        metavar="COLUMN",
        help="also report on each value of this column, such as each country. May be repeated",
    )
    group.add_argument(
        "--group",
        action="append",
        default=[],
        metavar="COLUMN",
        help="the patient, user or other unit that several rows share. Intervals then allow for "
        "that, and the mean AUC within groups is added. May be repeated. For a result for each "
        "value, use --by",
    )


def _add_class_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("classes")
    group.add_argument(
        "--pos-label",
        metavar="VALUE",
        help="the positive class. All others count as negative (default: 1 or true)",
    )
    group.add_argument(
        "--lower-is-positive", action="store_true", help="low scores mean the positive class"
    )
    group.add_argument(
        "--class",
        dest="classes",
        action="append",
        metavar="VALUE",
        help="the class that a --score is for. Give one for each --score, in the same order, "
        "unless the columns are named after their classes. For vectors, give one for each entry, "
        "unless the labels are their positions from 0. With --pos-label and plain scores, it "
        "names a class that would be taken for padding, a totals row or another spelling",
    )
    group.add_argument(
        "--from-logits",
        action=argparse.BooleanOptionalAction,
        help="with a score for each class, or vectors: whether to apply a softmax to each row",
    )


def _add_threshold_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "threshold",
        "By default, the threshold with the best F1 is used. With a score for each class, a row "
        "is predicted as the class with the highest score.",
    )
    group.add_argument(
        "--threshold",
        type=flag_values.number,
        metavar="SCORE",
        help="predict the positive class for rows that score at least this",
    )
    group.add_argument(
        "--best",
        choices=_RATES,
        metavar="RATE",
        help="choose the threshold that maximizes one of: %(choices)s",
    )
    group.add_argument(
        "--min-precision",
        type=flag_values.proportion,
        metavar="FLOOR",
        help="maximize recall while precision is at least this",
    )
    group.add_argument(
        "--min-recall",
        type=flag_values.proportion,
        metavar="FLOOR",
        help="maximize precision while recall is at least this",
    )
    group.add_argument(
        "--min-specificity",
        type=flag_values.proportion,
        metavar="FLOOR",
        help="maximize recall while specificity is at least this",
    )
    group.add_argument(
        "--max-flagged",
        type=flag_values.budget,
        metavar="ROWS",
        help="maximize recall while flagging at most this many rows, or this much weight",
    )
    group.add_argument(
        "--floor-confidence",
        type=flag_values.level,
        metavar="LEVEL",
        help="require the floors to hold on new data with this confidence, such as 0.95",
    )


def _add_interval_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("confidence intervals")
    group.add_argument(
        "--confidence",
        type=flag_values.level,
        default=0.95,
        metavar="LEVEL",
        help="the level of every interval (default: %(default)s)",
    )
    group.add_argument(
        "--method",
        choices=["auto", "delong", "score"],
        default="auto",
        help="how ROC AUC gets its interval. auto takes delong where that holds (default: auto)",
    )


def _add_output_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("output")
    group.add_argument(
        "--plot",
        type=flag_values.figure_path,
        metavar="FILE",
        help="write the figure as PNG, SVG or PDF",
    )
    group.add_argument(
        "--html",
        type=flag_values.html_path,
        metavar="FILE",
        help="write the tables and the figure as one self-contained page",
    )
    group.add_argument("--json", action="store_true", help="print JSON instead of text")


def _add_reading_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files", "Most files need none of these.")
    group.add_argument(
        "--drop-missing",
        action="store_true",
        help="drop rows in which a named column is blank, or a label, score or weight is NA",
    )
    group.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, '.' or ',', for numbers such as 1,234 that can be read both ways",
    )
    group.add_argument(
        "--encoding",
        type=flag_values.encoding,
        metavar="NAME",
        help="the encoding of a text file that is not UTF-8, such as cp1250",
    )
    group.add_argument(
        "--sheet", metavar="NAME", help="the sheet to read, if several have the named columns"
    )
    group.add_argument(
        "--format",
        choices=["csv", "parquet", "json", "xlsx"],
        help="the format, if it is not recognized from the file's content or name",
    )


def _add_csv_flags(parser: argparse.ArgumentParser) -> None:
    # Each defaults to None, so that one given for another format can be refused.
    group = parser.add_argument_group("reading CSV")
    group.add_argument(
        "--delimiter",
        type=flag_values.delimiter,
        metavar="TEXT",
        help="what separates the fields, if it is not a comma, semicolon, tab, bar or space",
    )
    group.add_argument(
        "--quote",
        type=flag_values.character,
        metavar="CHARACTER",
        help="""the quotation mark, or '' if no value is quoted (default: ")""",
    )
    group.add_argument(
        "--skip",
        type=flag_values.count,
        metavar="LINES",
        help="skip this many lines before looking for the header",
    )
    group.add_argument("--comment", metavar="CHARACTER", help="ignore lines that start with this")
    group.add_argument(
        "--lenient",
        action="store_true",
        default=None,
        help="accept stray quotes, leave out extra fields at the end of a row, and take fields "
        "that are missing there for blank",
    )


def _check_threshold_flags(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    """Exit if the flags that choose the threshold contradict each other."""
    floors = (options.min_precision, options.min_recall, options.min_specificity)
    has_floor = any(floor is not None for floor in floors)
    has_budget = options.max_flagged is not None
    if options.threshold is not None and (has_floor or has_budget or options.best):
        parser.error(
            "--threshold cannot be combined with --best, --min-precision, --min-recall, "
            "--min-specificity or --max-flagged"
        )
    if options.floor_confidence and not has_floor:
        parser.error("--floor-confidence needs a floor, such as --min-precision")
    if options.floor_confidence and (options.group or options.weight):
        parser.error("--floor-confidence cannot be combined with --group or --weight")


def _check_score_flags(parser: argparse.ArgumentParser, options: argparse.Namespace) -> None:
    """Exit if a score column repeats. Whether --class fits the columns depends on the files."""
    if len(set(options.score)) < len(options.score):
        parser.error("--score names the same column twice")
