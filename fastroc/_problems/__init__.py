"""Each kind of problem, from a caller's arguments through the gate to an engine."""
