"""A user's mix: the priors are learned inside each fold, and the test rows carry no source."""

import numpy as np
import pandas as pd

from mixlife.models.evaluation import folds, strictest_split
from mixlife.models.predictor.model import fit_model

from ..priors.learning import TAUGHT, learn

RANGE = ["value", "low", "high"]
K = 5


def learned_without(test, everything):
    name = test["property"].iloc[0]
    rest = everything[~everything["key"].isin(test["key"])]
    return {name: learn(name, rest)} if name in TAUGHT else {}


def split_of(collection):
    """A large bundled collection of one study is split by mix. Any other study stays whole."""
    lone = len(collection) > 100 and collection["bundled"].all()
    return strictest_split(collection) if lone or collection["study"].nunique() >= K else None


def unseen_folds(name, everything, seed=0):
    """Yield a property's training and test records, and the priors learned without the latter."""
    records = everything[everything["property"] == name]
    fold = pd.Series(0, records.index)
    for number, (_, own) in enumerate(records.groupby("collection")):
        fold[own.index] = (number + seed) % K
        if split := split_of(own):
            for k, (_, test) in enumerate(folds(own, split, K, seed)):
                fold[own.index[test]] = k
    for k in np.unique(fold):
        test = records[fold == k]
        yield records[fold != k], test.assign(source=None), learned_without(test, everything)


def installed(train, learned, added=()):
    """The default model of a fresh install, with some public sets added."""
    held = train[train["bundled"] | train["collection"].isin(added)].assign(source=None)
    return fit_model(train["property"].iloc[0], held, learned)
