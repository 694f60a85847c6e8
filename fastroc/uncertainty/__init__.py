"""Confidence intervals and paired tests.

- `delong` has the formulas for ROC AUC. They rest on each row's `placements`.
- `bootstrap` and `band` resample. `draws` says how often each row is taken, `sorted_rows` counts
  the rows that often, `measures` turns the counts into values, and `percentiles` turns the values
  into limits. `resampling` runs those steps, and `tails` finds where they cannot be trusted.
- `sample` and `classes` hold the validated rows.

A *unit* is what was sampled independently: a cluster if there are clusters, and otherwise a row.
"""
