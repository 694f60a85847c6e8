"""Time the AUC of CUDA tensors: fastroc, fastroc after a copy to the host, and torchmetrics."""

import torch
from torchmetrics.functional.classification import binary_auroc

import fastroc

from . import data
from .alternation import least_times
from .answers import assert_close
from .markdown import duration, print_table, ratio

ROW_COUNTS = [1000, 10_000, 30_000, 100_000, 10**6, 10**7, 10**8]
# torchmetrics sums its area in float32, over as many as 100M rows.
TORCHMETRICS_TOLERANCE = 1e-4


def compare(n_rows, device="cuda"):
    """Check and time the three calls on one size of input, and give its row of the table."""
    sample = data.binary(n_rows, "float32")
    y = torch.from_numpy(sample.y).to(device)
    score = torch.from_numpy(sample.score).to(device)

    # Each call returns a Python float, and so waits for the device to finish.
    def on_device():
        return fastroc.roc_auc_score(y, score)

    def on_host():
        return fastroc.roc_auc_score(y.cpu(), score.cpu())

    def torchmetrics():
        return binary_auroc(score, y).item()

    expected = on_host()
    assert_close(on_device(), expected, tolerance=0)
    assert_close(torchmetrics(), expected, TORCHMETRICS_TOLERANCE)

    calls = [on_device, on_host, torchmetrics]
    device_time, host_time, their_time = least_times(calls, data.sized(1.0, tiny=0))
    return [
        f"{n_rows:,}",
        duration(device_time),
        duration(host_time),
        duration(their_time),
        ratio(their_time / device_time),
    ]


def main():
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    print_table(
        ["float32 rows", "fastroc", "copied to the host", "torchmetrics", "torchmetrics / fastroc"],
        map(compare, ROW_COUNTS),
    )


if __name__ == "__main__":
    main()
