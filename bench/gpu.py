"""AUC of CUDA tensors: fastroc as it chooses, fastroc after a copy to the host, and torchmetrics."""

import torch
from torchmetrics.functional.classification import binary_auroc

import fastroc

from . import data
from .tables import duration, print_table, ratio
from .timing import in_turn


def compare(n):
    y, score = (torch.from_numpy(column).cuda() for column in data.standard(n, "float32"))
    calls = {
        "ours": lambda: fastroc.roc_auc_score(y, score),
        "host": lambda: fastroc.roc_auc_score(y.cpu(), score.cpu()),
        "theirs": lambda: binary_auroc(score, y).item(),
    }
    (ours, our_time, _), (host, host_time, _), (theirs, their_time, _) = in_turn(calls).values()
    assert ours == host
    assert abs(ours - theirs) < 1e-4
    return [f"{n:,}", *map(duration, (our_time, host_time, their_time)), ratio(their_time / our_time)]


def main():
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    rows = [compare(n) for n in (10**3, 10**4, 3 * 10**4, 10**5, 10**6, 10**7, 10**8)]
    print_table(["float32 rows", "fastroc", "copied to the host", "torchmetrics", "torchmetrics / fastroc"], rows)


if __name__ == "__main__":
    main()
