"""Definitions, in exact fractions and quadratic time. Nothing here comes from fastroc."""

from fractions import Fraction


def _rows(y, score, weight):
    weight = [1] * len(y) if weight is None else weight
    plain = (
        [getattr(value, "item", lambda value=value: value)() for value in each]
        for each in (y, score, weight)
    )
    return [
        (bool(label), value, Fraction(mass))
        for label, value, mass in zip(*plain, strict=True)
        if mass
    ]


def win(positive, negative):
    return Fraction(int(positive > negative) + int(positive >= negative), 2)


def table(y, score, weight=None):
    """(threshold, tp, fp) for each distinct score, descending."""
    rows = _rows(y, score, weight)
    return [
        (
            cut,
            *(
                sum(mass for label, value, mass in rows if value >= cut and label == side)
                for side in (True, False)
            ),
        )
        for cut in sorted({value for _, value, _ in rows}, reverse=True)
    ]


def roc_auc(y, score, weight=None):
    rows = _rows(y, score, weight)
    pairs = [(win(a, b), u * v) for p, a, u in rows if p for n, b, v in rows if not n]
    return sum(outcome * mass for outcome, mass in pairs) / sum(mass for _, mass in pairs)


def average_precision(y, score, weight=None):
    precision = {cut: Fraction(tp) / (tp + fp) for cut, tp, fp in table(y, score, weight)}
    positives = [(value, mass) for label, value, mass in _rows(y, score, weight) if label]
    return sum(precision[value] * mass for value, mass in positives) / sum(
        mass for _, mass in positives
    )


def auc_covariance(y, a, b, cluster=None):
    """The covariance of two AUCs, as Obuchowski (1997) writes it.

    With a cluster for each row it is DeLong's.
    """
    cluster = list(range(len(y)) if cluster is None else cluster)
    positives, negatives = (
        [i for i in range(len(y)) if bool(y[i]) == side] for side in (True, False)
    )
    names = sorted(set(cluster))

    def residuals(score):
        area = roc_auc(y, score)
        v10 = {
            i: sum(win(score[i], score[j]) for j in negatives) / len(negatives) for i in positives
        }
        v01 = {
            j: sum(win(score[i], score[j]) for i in positives) / len(positives) for j in negatives
        }
        return [
            [sum(v[i] - area for i in v if cluster[i] == name) for name in names]
            for v in (v10, v01)
        ]

    def moment(first, second, count):
        return Fraction(count, count - 1) * sum(p * q for p, q in zip(first, second, strict=True))

    (a10, a01), (b10, b01), m, n = residuals(a), residuals(b), len(positives), len(negatives)
    s10 = moment(a10, b10, len({cluster[i] for i in positives})) / m
    s01 = moment(a01, b01, len({cluster[j] for j in negatives})) / n
    return (
        s10 / m + s01 / n + (moment(a10, b01, len(names)) + moment(b10, a01, len(names))) / (m * n)
    )
