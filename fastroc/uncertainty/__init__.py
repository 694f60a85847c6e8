"""Confidence intervals and paired tests.

- `delong` and `comparison` need no resampling. `influences` finds each row's influence, `spread`
  turns those into variances, `folds` does so for a mean over folds, and
  `significance` has the tests.
- `bootstrap` and `band` resample. `draws` says how often each row is taken, `sorted_rows` counts
  the rows that often, `measures` turns the counts into values, and `percentiles` turns the values
  into limits. `resampling` runs those steps, and `progress` shows how far it is.
- `sample` and `classes` hold the validated rows, and `extreme_weights` judges those that they lack.

A *unit* is what was sampled independently: a cluster if there are clusters, and otherwise a row.
"""
