"""Validation: every check on input, and every message about it.

There are three ways in:

- `rows.checked_rows`, for a binary problem;
- `classes.class_rows`, for scores with a column for each class;
- `totals.as_totals`, for rows that are already counted.

Each takes the same steps:

1. Compute any Dask arguments (`lazy`).
2. Read what a container says beyond its values: the index of its rows (`indexes`), the names of its
   columns (`names`) and the order of its categories (`scores`).
3. Convert it to a NumPy array (`arrays`).
4. Check the contents (`labels`, `values`, `groups`).

The other modules each serve one of these.

A function named `as_...` converts its argument, and one named `check_...` does not. Both raise on
bad input, and take the argument's `name` for the message. A function named `doubt_about_...`
returns the text of a warning, or None, for input that is valid but may not mean what it says.
"""
