"""Scores as unsigned keys that ascend as the scores descend, and rows as single words.

An *item* is `key << 1 | label`. The key's top bit does not fit, so the *upper* rows (top bit clear: scores of zero
and above) are kept ahead of the *lower* ones, and no kernel compares items across that line.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .compiling import In, MaybeIn, MaybeOut, Out, Word, helper, kernel
from .machine import bit_length, width_of


def _negate_if_negative(builder: Any, value: Any, magnitude: Any, negated: Any) -> Any:
    return builder.select(builder.icmp_signed("<", value, value.type(0)), negated, magnitude)


@intrinsic
def key_of(typing: Any, score: Any) -> Any:
    """The key of a score. Only integer instructions are used, so subnormals survive flush-to-zero modes."""
    key = types.uint64 if score.bitwidth == 64 else types.uint32
    word = ir.IntType(key.bitwidth)
    zero_key = word((1 << key.bitwidth - 1) - 1)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(score, types.Float):  # Sign and magnitude become two's complement, where -0.0 is 0.0.
            bits = builder.bitcast(args[0], word)
            magnitude = builder.and_(bits, zero_key)
            return builder.sub(zero_key, _negate_if_negative(builder, bits, magnitude, builder.neg(magnitude)))
        return builder.sub(word(-1) if score == key else zero_key, context.cast(builder, args[0], score, key))

    return key(score), generate


@intrinsic
def score_of(typing: Any, key: Any, scores: Any) -> Any:
    """The inverse of `key_of`, in the dtype of the array `scores`."""
    score, word = scores.dtype, ir.IntType(key.bitwidth)
    zero_key = word((1 << key.bitwidth - 1) - 1)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value = builder.sub(word(-1) if score == key else zero_key, args[0])
        if isinstance(score, types.Float):
            bits = _negate_if_negative(builder, value, value, builder.or_(builder.neg(value), builder.not_(zero_key)))
            return builder.bitcast(bits, context.get_value_type(score))
        return context.cast(builder, value, key, score)

    return score(key, scores), generate


@intrinsic
def is_lower(typing: Any, key: Any) -> Any:
    """Whether the key's top bit is set."""
    return types.boolean(key), lambda context, builder, _, args: builder.icmp_signed("<", args[0], args[0].type(0))


@helper
def item_of(key: Word, label: Word) -> Word:
    return type(key)(key + key + np.uint32(label == 1))


@helper
def tied(a: Word, b: Word) -> bool:
    """Whether two items have the same key."""
    return type(a)(a ^ b) <= type(a)(1)


@helper
def key_span(items: In) -> tuple[Word, int]:
    """The least item with its label cleared, and how many bits the items span from there: at most 1 if all tie."""
    low = high = items[0]
    for i in range(len(items)):
        low, high = min(low, items[i]), max(high, items[i])
    low = items.dtype.type(low >> np.uint8(1) << np.uint8(1))
    return low, bit_length(high - low)


@helper
def is_clean(label: Word, score: Word) -> bool:
    return ((label == 0) | (label == 1)) & (score - score == 0)


@kernel
def pack(labels: In, scores: In, source: MaybeIn, items: Out, payload: MaybeOut) -> int:
    """Turn a few rows into items, upper ones first, and return how many are upper.

    Returns -1 for a label that is not 0 or 1, or a score that is not finite. `source` is copied to `payload`
    in the same order.
    """
    rows, lower, clean = len(scores), 0, True
    for i in range(rows):
        key = key_of(scores[i])
        items[i] = item_of(key, labels[i])
        lower += is_lower(key)
        clean &= is_clean(labels[i], scores[i])
    if (source is not None and payload is not None) or 0 < lower < rows:
        front, back = 0, rows - lower
        for i in range(rows):
            key = key_of(scores[i])
            place = np.uint64(back if is_lower(key) else front)
            back += is_lower(key)
            front += not is_lower(key)
            items[place] = item_of(key, labels[i])
            if source is not None and payload is not None:
                payload[place] = source[i]
    return rows - lower if clean else -1


@kernel
def unpack(items: In, lower: bool, scores: Out) -> None:
    """Recover the scores of items that all lie on one side of the line."""
    word = items.dtype.type
    top = word(np.uint64(lower) << np.uint64(width_of(items) - 1))
    for i in range(len(scores)):
        scores[i] = score_of(word(items[i] >> word(1) | top), scores)
