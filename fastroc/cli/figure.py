"""The report as one figure: ROC and precision-recall for all models, then a row of panels for each."""

import warnings
from pathlib import Path

from .. import plot
from .evaluation import Drawings


def save(drawings: Drawings, class_names: tuple[str, str], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.2 * (1 + len(drawings))), layout="constrained")
    (roc_axes, precision_axes), *rows = figure.subplots(1 + len(drawings), 2)
    counts = {name: each for name, (each, _) in drawings.items()}
    points = {name: point for name, (_, point) in drawings.items()}
    plot.roc(counts, roc_axes, point=points).set_title("ROC")
    plot.precision_recall(counts, precision_axes, point=points).set_title("Precision-recall")
    for (name, (each, point)), (rate_axes, matrix_axes) in zip(drawings.items(), rows, strict=True):
        plot.thresholds(each, rate_axes, point=point).set_title(f"{name}: rates against threshold", parse_math=False)
        if point is None:
            matrix_axes.set_axis_off()
            matrix_axes.text(0.5, 0.5, "No threshold meets the limits", ha="center")
        else:
            plot.confusion_matrix([[point.tn, point.fp], [point.fn, point.tp]], matrix_axes, labels=class_names)
            matrix_axes.set_title(f"{name}: at threshold {float(point.threshold):.6g}", parse_math=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # One for each character that the font lacks.
        figure.savefig(path, dpi=110)
