"""Scores as unsigned keys that ascend as the scores descend, and rows as single words.

An *item* is `key << 1 | label`. The key's top bit does not fit, so the *upper* rows (top bit clear: scores of zero
and above) are kept ahead of the *lower* ones, and no kernel compares items across that line.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .compiling import Word, helper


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
    return type(key)(key + key + np.uint32(label))


@intrinsic
def top_bit_of(typing: Any, scores: Any, bit: Any) -> Any:
    """A key of such scores, with `bit` at its top and no other set."""
    key = types.uint64 if scores.dtype.bitwidth == 64 else types.uint32

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = context.cast(builder, args[1], bit, key)
        return builder.shl(word, word.type(key.bitwidth - 1))

    return key(scores, bit), generate
