"""Paper 4's backward feature selection."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from .tuning.objective import Fold, fold_loss, mean_errors


def backward_selection(estimator: Any, folds: Sequence[Fold], *, jobs: int = 1) -> list[int]:
    """Drop columns one at a time, for as long as that does not raise the cross-validated error.

    scikit-learn's selector cannot serve: it takes one matrix, while features made from the
    target must be made afresh for each inner fold.

    Parameters
    ----------
    estimator : scikit-learn estimator
        The model that the columns are chosen for. Left unchanged.
    folds : sequence of Fold
        Inner splits of the training rows, all with the same columns.
    jobs : int
        joblib's workers.

    Returns
    -------
    list of int
        Positions of the columns kept: at least one, in order.
    """

    def errors(choices: list[list[int]]) -> Any:
        cuts = (
            fold._replace(x_train=fold.x_train[:, columns], x_test=fold.x_test[:, columns])
            for columns in choices
            for fold in folds
        )
        return mean_errors(Parallel(jobs)(delayed(fold_loss)(estimator, c) for c in cuts), folds)

    kept = list(range(folds[0].x_train.shape[1]))
    least = errors([kept])[0]
    while len(kept) > 1:
        choices = [[column for column in kept if column != dropped] for dropped in kept]
        tried = errors(choices)
        if tried.min() > least:
            break
        kept, least = choices[int(np.argmin(tried))], tried.min()
    return kept
