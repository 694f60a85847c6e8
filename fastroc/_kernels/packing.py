"""Rows as items and back, for input that needs no first radix pass."""

import numpy as np

from .compiling import BytesIn, BytesOut, FloatsIn, FloatsOut, In, IntsIn, IntsOut, Out, kernel
from .keys import is_lower, item_of, key_of, score_of, top_bit_of
from .labels import read_labels
from .machine import copy, viewed, width_of, window
from .sort import sort_each


@kernel
def pack(
    labels: BytesIn,
    width: int,
    one: int,
    scores: In,
    source: FloatsIn,
    keep_scores: bool,
    scratch: BytesOut,
    sides: IntsOut,
    items: Out,
    payload: FloatsOut,
    marks: BytesOut,
) -> int:
    """Turn rows into items. Returns -1 unless all labels were 0 or 1 and all scores finite.

    The even `sides` bound the segments. Each one's upper rows are put first, and the odd side says where they end.
    `source`, unless it is empty, is copied to `payload` in the same order. Given `scratch`, it goes on to `sort_each`.
    """
    clean, any_lower, all_lower = read_labels(labels, width, one, marks) >= 0, False, True
    for i in range(len(scores)):
        score = scores[i]
        key = key_of(score)
        items[i], clean = item_of(key, marks[i]), clean & (score - score == 0)
        any_lower, all_lower = any_lower | is_lower(key), all_lower & is_lower(key)
    copy(source, payload)
    for segment in range(len(sides) >> 1):
        front, back = np.uint64(sides[2 * segment]), np.uint64(sides[2 * segment + 2])
        # The two ends meet whatever this second reading finds, so scores that change meanwhile do no harm.
        for i in range(front, back if any_lower and not all_lower else front):
            key = key_of(scores[i])
            back, front = back - np.uint64(is_lower(key)), front + np.uint64(not is_lower(key))
            place = back if is_lower(key) else front - np.uint64(1)
            items[place] = item_of(key, marks[i])
            if len(source):
                payload[place] = source[i]
        sides[2 * segment + 1] = front if any_lower else back
    if not clean or len(scratch) == 0:
        return 0 if clean else -1
    raw, none = viewed(items, np.uint8), window(sides, 0, 0)
    return sort_each(raw, none, none, sides, width_of(items) // 8, keep_scores, scratch, raw, payload, marks)


@kernel
def unpack(items: In, marks: BytesIn, sides: IntsIn, scores: Out) -> None:
    """Recover the score of each sorted row that is marked LAST. The odd ranges between `sides` are lower."""
    row = np.uint64(0)
    for side in range(len(sides) - 1):
        start, size, top = sides[side], sides[side + 1] - sides[side], top_bit_of(scores, side & 1)
        rows, row_marks, word = window(items, start, size), window(marks, start, size), type(top)
        if len(scores) == len(items):  # With no ties it runs in vectors.
            target = window(scores, start, size)
            for i in range(size):
                target[i] = score_of(word(word(rows[i]) >> word(1) | top), scores)
            continue
        for i in range(size):
            if row < len(scores):
                scores[row] = score_of(word(word(rows[i]) >> word(1) | top), scores)
                row += np.uint64(row_marks[i] >> 1)
