"""Format figures and tables as Markdown."""


def duration(seconds):
    """Format a time with three digits, in the unit that suits it."""
    # The limits are the least values that round to 1.00 in the larger unit.
    if seconds >= 0.9995:
        return f"{seconds:.3g} s"
    if seconds >= 0.9995e-3:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds * 1e6:.3g} µs"


def ratio(value):
    """Format a multiple, with more decimals the smaller it is."""
    if value >= 10:
        return f"{value:.0f}x"
    if value >= 2:
        return f"{value:.1f}x"
    return f"{value:.2f}x"


def row_count(n):
    """Format a number of rows, as in 10,000 and 1M."""
    if n >= 10**6:
        return f"{n // 10**6}M"
    return f"{n:,}"


def table_lines(header, rows):
    """Yield the lines of a table, each as soon as `rows` gives its cells."""
    yield _line(header)
    yield _line(["---"] * len(header))
    for row in rows:
        yield _line(row)


def print_table(header, rows):
    """Print a table row by row, so that a slow one shows its progress."""
    print()
    for line in table_lines(header, rows):
        print(line, flush=True)


def _line(cells):
    return "| " + " | ".join(cells) + " |"
