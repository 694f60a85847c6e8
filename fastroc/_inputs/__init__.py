"""Validation: every check on input, and every message about it.

There is one way in. `arguments.read_arguments` computes any Dask arguments (`lazy`), checks that
their rows are in one order (`indexes`), and reads each into an `Argument`: its values as an array
(`arrays`), and what its container says beyond them (`frames`, `categories`).

The rules then work on those records:

- `rows.checked_rows`, for a binary problem;
- `classes.class_rows`, for scores with a column for each class;
- `totals.as_totals`, for rows that are already counted.

The other modules each serve one of these. A stream or a cluster calls the same rules on each batch,
and those that need all the rows on a summary of them.

A function named `as_...` converts its argument, and one named `check_...` does not. Both raise on
input that is bad or could mean two things, and take the argument's `name` for the message.
"""
