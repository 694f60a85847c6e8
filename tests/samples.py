"""Seeded inputs that every test module shares."""

import subprocess
import sys
import textwrap

import numpy as np
import pytest

both_weightings = pytest.mark.parametrize("is_weighted", [False, True])


def _any_finite_bits(rng, n, dtype):
    values = np.frombuffer(rng.bytes(n * np.dtype(dtype).itemsize), dtype).copy()
    values[~np.isfinite(values)] = 0
    return values


def _near(centres, steps, dtype):
    """Floats a few representable steps from some centres."""
    centres = np.asarray(centres, dtype)
    return (centres.view(f"i{centres.itemsize}") + steps.astype(f"i{centres.itemsize}")).view(dtype)


SHAPES = {
    "probabilities": lambda rng, n, dtype: rng.random(n),
    "logits": lambda rng, n, dtype: rng.normal(size=n),
    "negative": lambda rng, n, dtype: -rng.exponential(size=n),
    "sorted": lambda rng, n, dtype: np.sort(rng.normal(size=n)),
    "all tied": lambda rng, n, dtype: np.full(n, 0.5),
    "few values": lambda rng, n, dtype: rng.choice([-1.5, -0.0, 0.0, 0.25, 7.0], n),
    "short ties": lambda rng, n, dtype: rng.integers(0, n + 1, n) / 64,
    "dense": lambda rng, n, dtype: _near(np.full(n, 0.7), rng.integers(0, 3 * n + 1, n), dtype),
    "clusters": lambda rng, n, dtype: _near(
        rng.choice([-3, 0.1, 0.9], n), rng.integers(0, 40_000, n), dtype
    ),
    "near twins": lambda rng, n, dtype: _near(
        rng.choice(rng.random(n // 9 + 1), n), rng.integers(0, 9, n), dtype
    ),
    "nested": lambda rng, n, dtype: 1 + rng.random(n) * 2.0 ** -rng.integers(0, 50, n),
    "outlier": lambda rng, n, dtype: np.where(np.arange(n) == n // 2, 1e30, rng.random(n)),
    "saturated": lambda rng, n, dtype: 1 / (1 + np.exp(-40 * rng.normal(size=n))),
    "any bits": _any_finite_bits,
}


def scores_of(shape, n, dtype, seed=0):
    return SHAPES[shape](np.random.default_rng([seed, n]), n, dtype).astype(dtype)


def labels_of(n, seed=0, prevalence=0.5):
    """Labels with both classes, if there are two rows."""
    y = (np.random.default_rng([seed, n, 1]).random(n) < prevalence).astype(np.int64)
    y[:2] = [1, 0][:n]
    return y


def problem(seed, n=None, *, weighted=False):
    """Labels, informative scores with some ties, and weights with some zeros."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(4, 90))
    y = labels_of(n, seed, rng.uniform(0.15, 0.85))
    weight = rng.integers(0, 9, n) / 4 if weighted else None
    if weighted:
        weight[:2] = 1
    return y, (rng.normal(size=n) + y).round(rng.integers(0, 4)), weight


def forecasts(seed, n=300, digits=9, prevalence=0.3):
    """Labels, informative probabilities rounded to some digits, and fractional weights."""
    rng = np.random.default_rng(seed)
    y = rng.random(n) < prevalence
    score = 1 / (1 + np.exp(1 - rng.normal(size=n) - y))
    return y, score.round(digits), rng.random(n)


def class_problem(seed, n=150, classes=4):
    """Labels that cover every class, and tied probabilities."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n) % classes)
    odds = rng.integers(1, 6, (n, classes)) + 2 * np.eye(classes)[y]
    return y, odds / odds.sum(axis=1, keepdims=True)


class Guarded:
    """An array in the middle of some sentinels."""

    def __init__(self, values, sentinel=0x5EA7_BE17, margin=300):
        self._memory = np.pad(values, margin, constant_values=sentinel)
        self._margin = margin
        self._margins = self._margin_bytes()
        self.array = self._memory[margin:-margin]

    def _margin_bytes(self):
        return self._memory[: self._margin].tobytes() + self._memory[-self._margin :].tobytes()

    def is_intact(self):
        return self._margin_bytes() == self._margins


def assert_same_counts(a, b):
    for name in ("thresholds", "tp", "fp"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name), strict=True)


def assert_same_result(ours, theirs):
    """The same nesting, shapes and dtypes, and values within 1e-12."""
    if isinstance(theirs, tuple):
        assert len(ours) == len(theirs)
        for mine, other in zip(ours, theirs, strict=True):
            assert_same_result(mine, other)
    elif theirs is None:
        assert ours is None
    else:
        np.testing.assert_allclose(
            ours, theirs, rtol=0, atol=1e-12, strict=isinstance(theirs, np.ndarray)
        )


def run_python(code, **options):
    """Run a script in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def run_two_ranks(commands, **options):
    """Run two commands side by side. Both must succeed, and neither outlives the test."""
    ranks = [subprocess.Popen(command, **options) for command in commands]
    try:
        assert [rank.wait(200) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
