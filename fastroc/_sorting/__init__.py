"""From rows to counts: the radix sort, its shortcuts, and the way to them for each problem."""
