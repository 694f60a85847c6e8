"""The drop-ins: functions with scikit-learn's names, signatures and conventions.

scikit-learn's special cases, such as an average precision of 0 without positives, live here and
nowhere else in fastroc. Pickled scorers name the module of each drop-in, so none of them may move.
"""
