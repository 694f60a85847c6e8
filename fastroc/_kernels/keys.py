"""Scores as keys, and rows as items.

A *key* is an unsigned integer as wide as its score. The higher the score, the lower the key, so
sorting keys in ascending order puts the highest score first. The top bit of a key is set if the
score is negative. An unsigned score counts as negative in the lower half of its range.

An *item* is a whole row in one word: `key << 1 | label`. The key's top bit does not fit. So rows
with negative scores are kept in buckets of their own, and items are compared only within a bucket.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .decorators import In, Word, helper
from .machine import shift_right, width_of

# The dtypes that kernels order, each with that of its keys. Narrower ones are widened first.
SCORES_AND_KEYS = [
    (np.float32, np.uint32),
    (np.int32, np.uint32),
    (np.uint32, np.uint32),
    (np.float64, np.uint64),
    (np.int64, np.uint64),
    (np.uint64, np.uint64),
]
SCORES = [score for score, _ in SCORES_AND_KEYS]
KEYS = [np.uint32, np.uint64]


def _key_of_zero(score_type: Any) -> Any:
    """Return the key of the score 0, as an LLVM constant. Any key is this minus its score."""
    word = ir.IntType(score_type.bitwidth)
    if isinstance(score_type, types.Integer) and not score_type.signed:
        return word(-1)
    return word((1 << score_type.bitwidth - 1) - 1)


def _swap_sign_convention(builder: Any, bits: Any) -> Any:
    """Turn a float's sign and magnitude into two's complement, or back. -0.0 becomes 0.0.

    Only integer instructions are used, so subnormal scores survive a flush-to-zero mode.
    """
    word = bits.type
    sign_bit = word(1 << word.width - 1)
    has_sign = builder.icmp_signed("<", bits, word(0))
    return builder.select(has_sign, builder.sub(sign_bit, bits), bits)


@intrinsic
def key_of(typing: Any, score: Any) -> Any:
    """Return the key of a score."""
    key_type = types.Integer.from_bitwidth(score.bitwidth, signed=False)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.bitcast(args[0], ir.IntType(score.bitwidth))
        if isinstance(score, types.Float):
            value = _swap_sign_convention(builder, value)
        return builder.sub(_key_of_zero(score), value)

    return key_type(score), generate


@intrinsic
def score_of(typing: Any, key: Any, scores: Any) -> Any:
    """Return the score that has a key, in the dtype of the array `scores`."""
    score_type = scores.dtype

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.sub(_key_of_zero(score_type), args[0])
        if isinstance(score_type, types.Float):
            value = _swap_sign_convention(builder, value)
        return builder.bitcast(value, context.get_value_type(score_type))

    return score_type(key, scores), generate


@intrinsic
def is_negative(typing: Any, key: Any) -> Any:
    """Return whether a key is that of a negative score."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_signed("<", args[0], args[0].type(0))

    return types.boolean(key), generate


@intrinsic
def as_key(typing: Any, value: Any, scores: Any) -> Any:
    """Cast an integer to the type of the keys of the array `scores`."""
    key_type = types.Integer.from_bitwidth(scores.dtype.bitwidth, signed=False)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.cast(builder, args[0], value, key_type)

    return key_type(value, scores), generate


@helper
def item_of(key: Word, label: Word) -> Word:
    # Numba widens arithmetic to 64 bits. Here and elsewhere, a cast back keeps vectors full.
    return type(key)(key + key + np.uint32(label))


@helper
def key_in(item: Word, has_negative_score: int, scores: In) -> Word:
    """Return the key in an item, with its top bit restored. `scores` gives the key's width."""
    top_bit = as_key(has_negative_score << width_of(scores) - 1, scores)
    return as_key(shift_right(as_key(item, scores), 1) | top_bit, scores)
