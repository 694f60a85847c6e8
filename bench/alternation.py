"""Time calls in turn, for the scripts that run without pytest.

A shared machine slows down for seconds at a time. When the calls take turns, a slow spell
affects them all alike.
"""

import time

# A call is repeated for this long in each turn, so that a quick one finds its caches warm.
TURN_SECONDS = 0.05


def least_times(calls, seconds_each, min_turns=3):
    """Give the least time of each call, in the order of `calls`.

    The calls take at least `min_turns` turns, and go on until they have averaged `seconds_each`.
    The caller makes each call once beforehand, to check its answer and to load its code.
    """
    times = [[] for _ in calls]
    deadline = time.perf_counter() + seconds_each * len(calls)
    n_turns = 0
    while n_turns < min_turns or time.perf_counter() < deadline:
        for call, call_times in zip(calls, times, strict=True):
            call_times.extend(_take_turn(call))
        n_turns += 1
    return [min(call_times) for call_times in times]


def _take_turn(call):
    """Repeat a call for one turn, and give the time of each repeat."""
    times = []
    end_of_turn = time.perf_counter() + TURN_SECONDS
    while True:
        start = time.perf_counter()
        call()
        stop = time.perf_counter()
        times.append(stop - start)
        if stop >= end_of_turn:
            return times
