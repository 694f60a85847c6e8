"""Tensors, training loops and ranks.

The device code runs on CPU tensors, and on CUDA ones where there is a GPU.
"""

import pickle
import sys

import numpy as np
import pytest

import fastroc
from fastroc import _binary, _tuning

from ..samples import assert_same_counts, labels_of, problem, run_two_ranks, scores_of

torch = pytest.importorskip("torch")
no_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=no_gpu)])
def device(request, monkeypatch):
    monkeypatch.setattr(_tuning, "DEVICE_TYPES", {request.param})
    monkeypatch.setattr(_tuning, "DEVICE_ROWS", 1)
    return request.param


def on_host(tensor):
    return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).numpy(force=True)


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64, torch.int64]
)
@pytest.mark.parametrize("shape", ["logits", "few values", "all tied", "saturated"])
def test_the_device_agrees_with_the_host(device, dtype, shape):
    n = 300_000 if device == "cuda" else 3000
    y, weight = (torch.tensor(each, device=device) for each in (labels_of(n), np.arange(n) % 7 / 3))
    score = torch.tensor(scores_of(shape, n, float) * 50, device=device, requires_grad=True).to(
        dtype
    )[:, None]
    assert _binary.solve(lambda rows: torch.is_tensor(rows.scores), y, score, weight, None, None)
    host = on_host(y), on_host(score)
    assert_same_counts(fastroc.threshold_counts(y, score), fastroc.threshold_counts(*host))
    for metric, options in [
        (fastroc.roc_auc_score, {}),
        (fastroc.roc_auc_score, {"max_fpr": 0.13}),
        (fastroc.average_precision_score, {}),
    ]:
        assert metric(y.bool(), score, **options) == metric(*host, **options)
        weighted = {metric(y, score, sample_weight=weight, **options) for _ in range(3)}
        assert list(weighted) == pytest.approx(
            [metric(*host, sample_weight=on_host(weight), **options)], abs=1e-12
        )


def test_a_device_that_is_out_of_memory_leaves_the_work_to_the_host(device, monkeypatch):
    y, score, weight = problem(0, 500, weighted=True)
    tensors = [torch.tensor(each, device=device) for each in (y, score, weight)]

    def run_out(*args, **kwargs):
        raise torch.cuda.OutOfMemoryError

    for step in "argsort", "reshape":
        with monkeypatch.context() as patch:
            patch.setattr(torch.Tensor, step, run_out)
            area = fastroc.roc_auc_score(*tensors[:2], sample_weight=tensors[2])
            accumulator = fastroc.Accumulator()
            accumulator.update(*tensors[:2])
        assert area == fastroc.roc_auc_score(y, score, sample_weight=weight)
        assert accumulator.compute() == fastroc.threshold_counts(y, score)


def test_the_device_sums_weights_of_any_size_without_a_cumulative_sum_of_floats(
    device, monkeypatch
):
    cumsum = torch.Tensor.cumsum

    def only_of_integers(tensor, axis):
        assert not tensor.is_floating_point()
        return cumsum(tensor, axis)

    monkeypatch.setattr(torch.Tensor, "cumsum", only_of_integers)
    weight = np.array([5e-324, 1e-200, 0.1, 3.3, 1e150])
    rows = [torch.tensor(each, device=device) for each in ([1] * 5, [5.0, 4, 3, 2, 1], weight)]
    assert fastroc.threshold_counts(*rows).tp == pytest.approx(weight.cumsum(), rel=1e-15, abs=0)


def test_subnormals_and_large_integers_stay_apart_on_the_device(device):
    y = torch.tensor([0, 1, 0, 1], device=device)
    for score in (np.arange(4, dtype=np.uint32).view(np.float32), 2**60 + np.arange(4)):
        assert fastroc.roc_auc_score(y, torch.tensor(score, device=device)) == 0.75


def test_what_the_device_declines_gets_the_hosts_answer(device):
    def tensor(*values):
        return torch.tensor(values, device=device)

    score = tensor(0.1, 0.9, 0.5)
    assert (
        fastroc.roc_auc_score(tensor(-1, 1, -1), score)
        == fastroc.roc_auc_score(["a", "b", "a"], score)
        == 1
    )
    assert fastroc.threshold_counts(tensor(0, 1, 0), score, pos_label=0).roc_auc() == 0
    assert (
        fastroc.average_precision_score(
            tensor(0, 1, 0), score, sample_weight=tensor(1e30, 1e-30, 1)
        )
        == 1
    )
    with pytest.warns(fastroc.UndefinedMetricWarning):
        assert np.isnan(fastroc.roc_auc_score(tensor(1, 1, 1), score))
    for y, scores, weight, message in [
        (tensor(0, 1, 0), tensor(0.1, np.nan, 0.5), None, "NaN at row 1"),
        (tensor(0, 1, 2), score, None, "3 classes"),
        (tensor(0, 1, 0), score, tensor(1, -1, 1), "negative"),
        (tensor(0, 1), score, None, "same length"),
    ]:
        with pytest.raises(ValueError, match=message):
            fastroc.roc_auc_score(y, scores, sample_weight=weight)


def test_batches_are_counted_on_the_device(device):
    y, score, _ = problem(0, 600)
    padded, accumulator = (
        np.where(np.arange(600) % 9, y, -100),
        fastroc.Accumulator(ignore_label=-100),
    )
    for labels, scores in zip(padded.reshape(5, 8, 15), score.reshape(5, 8, 15, 1), strict=True):
        accumulator.update(torch.tensor(labels, device=device), torch.tensor(scores, device=device))
    assert not accumulator._contents.pending.batches()
    assert_same_counts(
        accumulator.compute(), fastroc.threshold_counts(y[padded >= 0], score[padded >= 0])
    )


@no_gpu
def test_every_other_function_takes_cuda_tensors():
    y, score, _ = problem(0, 500)
    for function in (
        fastroc.roc_auc_score,
        fastroc.roc_auc_ci,
        lambda a, b: fastroc.f1_score(a, b > 0),
    ):
        assert function(torch.tensor(y).cuda(), torch.tensor(score).cuda()) == function(y, score)


def collate_with_auc(rows):
    """Runs in a forked worker, on enough rows to need threads that the fork did not bring along."""
    large = np.arange(400_000) % 2
    return *torch.utils.data.default_collate(rows), fastroc.roc_auc_score(large, large * 0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_training_loop_with_forked_workers():
    torch.manual_seed(0)
    fastroc.set_num_threads(2)
    X = torch.randn(600, 4)
    rows = torch.utils.data.TensorDataset(X, (X[:, 0] + torch.randn(600) > 0).float())
    collate_with_auc([rows[0]])
    options = {
        "num_workers": 2,
        "collate_fn": collate_with_auc,
        "multiprocessing_context": "fork",
        "timeout": 120,
    }
    model, accumulator = torch.nn.Linear(4, 1), fastroc.Accumulator()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    for _ in range(2):
        accumulator.reset()
        seen = []
        for features, labels, worker_auc in torch.utils.data.DataLoader(rows, 64, **options):
            logits = model(features)
            accumulator.update(labels, logits)
            seen.append(logits.detach().clone())
            optimiser.zero_grad()
            torch.nn.functional.binary_cross_entropy_with_logits(logits[:, 0], labels).backward()
            optimiser.step()
            assert worker_auc == 1
        assert accumulator.compute().roc_auc() == fastroc.roc_auc_score(
            rows.tensors[1], torch.cat(seen)
        )
    assert accumulator.compute().roc_auc() > 0.75


RANK = """
import os, pickle, sys
import torch.distributed, fastroc
from fastroc.integrations.torch import merge_across_ranks
rank, folder = int(sys.argv[1]), sys.argv[2]
os.environ["GLOO_SOCKET_IFNAME"] = "lo" if sys.platform == "linux" else "lo0"
store = f"file://{folder}/store"
torch.distributed.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
binary, classes = fastroc.Accumulator(), fastroc.ClassAccumulator()
if rank == 1:
    binary.update([1, 0, 1, 0], [0.9, 0.6, 0.3, 0.1])
    classes.update([0, 1], [[0.9, 0.1], [0.2, 0.8]])
merged = [merge_across_ranks(state).compute() for state in (binary, binary, classes)]
torch.distributed.destroy_process_group()
with open(f"{folder}/{rank}", "wb") as file:
    pickle.dump(merged, file)
"""


def test_two_ranks_of_which_one_is_empty(tmp_path):
    run_two_ranks([[sys.executable, "-c", RANK, rank, tmp_path] for rank in "01"])
    for rank in "01":
        first, again, classes = pickle.loads((tmp_path / rank).read_bytes())
        assert (first.roc_auc(), again.positives, classes.roc_auc()) == (0.75, 2, 1)
