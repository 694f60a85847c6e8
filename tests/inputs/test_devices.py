"""Arrays from accelerators, and their narrow floats."""

import numpy as np
import pytest

import fastroc

from .. import oracle
from .rows import EIGHTHS, SCORE, Y


class OnAccelerator:
    """An array like CuPy's, which reaches the host only through DLPack, and only on request."""

    def __init__(self, tensor):
        self.tensor, self.dtype = tensor, tensor.dtype

    def __array__(self, dtype=None, copy=None):
        raise TypeError("Implicit conversion is not allowed.")

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, *, dl_device=None, **options):
        assert dl_device == (1, 0)
        return self.tensor.__dlpack__()


class WithAstype(OnAccelerator):
    def astype(self, dtype):
        assert dtype == "float32"
        return OnAccelerator(self.tensor.float())


def test_arrays_off_the_cpu():
    torch = pytest.importorskip("torch")
    narrow, expected = torch.tensor(EIGHTHS).bfloat16(), float(oracle.roc_auc(Y, EIGHTHS))
    assert fastroc.roc_auc_score(OnAccelerator(torch.tensor(Y)), WithAstype(narrow)) == expected
    with pytest.raises(ValueError, match=r"y_score .* as float32 if it is bfloat16"):
        fastroc.roc_auc_score(Y, OnAccelerator(narrow))


def test_an_array_on_several_devices():
    class Sharded:  # As JAX's behaves.
        def __array__(self, dtype=None, copy=None):
            return SCORE

        def __dlpack_device__(self):
            raise BufferError("Only for unsharded arrays.")

        __dlpack__ = __dlpack_device__

    assert fastroc.roc_auc_score(Y, Sharded()) == float(oracle.roc_auc(Y, SCORE))


@pytest.mark.parametrize("name", ["bfloat16", "float8_e5m2", "float8_e4m3fn", "float8_e4m3b11fnuz"])
def test_narrow_floats(name):
    import ml_dtypes

    counts = fastroc.threshold_counts(
        Y.astype(ml_dtypes.int4), EIGHTHS.astype(getattr(ml_dtypes, name))
    )
    assert counts == fastroc.threshold_counts(Y, EIGHTHS.astype(np.float32))


def test_unusual_tensors(tmp_path):
    torch = pytest.importorskip("torch")
    from torch.distributed.tensor import DeviceMesh, Replicate, Shard, distribute_tensor

    score, expected = torch.tensor(EIGHTHS), float(oracle.roc_auc(Y, EIGHTHS))
    assert fastroc.roc_auc_score(Y, score.to(torch.float8_e5m2)) == expected
    with pytest.raises(ValueError, match=r"y_score .*to_dense"):
        fastroc.roc_auc_score(Y, score.to_sparse())
    torch.distributed.init_process_group(
        "gloo", init_method=f"file://{tmp_path}/store", rank=0, world_size=1
    )
    try:
        whole, spread = (
            distribute_tensor(score, DeviceMesh("cpu", [0]), [how])
            for how in (Replicate(), Shard(0))
        )
        with pytest.raises(ValueError, match=r"y_score is a DTensor.*full_tensor"):
            fastroc.roc_auc_score(Y, spread)
        assert (
            fastroc.roc_auc_score(Y, whole)
            == fastroc.roc_auc_score(Y, spread.full_tensor())
            == expected
        )
    finally:
        torch.distributed.destroy_process_group()
