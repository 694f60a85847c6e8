"""AUC of CUDA tensors: fastroc as it chooses, fastroc after a copy to the host, and torchmetrics."""

import torch
from torchmetrics.functional.classification import binary_auroc

import fastroc

from . import data
from .tables import duration, print_table, ratio, timed


def compare(n):
    y, score = (torch.from_numpy(column).cuda() for column in data.standard(n, "float32"))
    rounds = 30 if n < 10**8 else 5
    ours, our_time = timed(lambda: fastroc.roc_auc_score(y, score), rounds)
    host, host_time = timed(lambda: fastroc.roc_auc_score(y.cpu(), score.cpu()), rounds)
    theirs, their_time = timed(lambda: binary_auroc(score, y).item(), rounds)
    assert ours == host
    assert abs(ours - theirs) < 1e-4
    return [f"{n:,}", *map(duration, (our_time, host_time, their_time)), ratio(their_time / our_time)]


def main():
    print(torch.cuda.get_device_name(), "with torch", torch.__version__)
    rows = [compare(n) for n in (10**3, 10**4, 3 * 10**4, 10**5, 10**6, 10**7, 10**8)]
    print_table(["float32 rows", "fastroc", "copied to the host", "torchmetrics", "torchmetrics / fastroc"], rows)


if __name__ == "__main__":
    main()
