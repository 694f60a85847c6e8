"""Single figures of many tables of running counts."""

from .compiling import In, Out, kernel


@kernel
def largest_gaps(tp: In, fp: In, starts: In, ends: In, tp_scales: In, fp_scales: In, gaps: Out) -> None:
    """The greatest distance in each table between its two columns, once each is scaled."""
    for table in range(len(ends)):
        gap = 0.0
        for i in range(starts[table], ends[table]):
            gap = max(gap, abs(tp[i] * tp_scales[table] - fp[i] * fp_scales[table]))
        gaps[table] = gap
