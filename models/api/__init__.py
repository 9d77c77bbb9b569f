"""Durability answers for concrete mixes, each with its range, its sources and its accuracy.

>>> import mixlife
>>> mixlife.predict("dnssm", {"w_b": 0.4, "slag_pct": 50})  # doctest: +SKIP
>>> mixlife.screen("mixes.xlsx", exposure="XS3", resistance_class="very high")  # doctest: +SKIP

screen, predict, design
    Judge mixes against a requirement, predict one property, or propose trial mixes.
Project, chloride_life, carbonation_life
    A requirement with its site, and the service life of one concrete there.
remaining_life
    The years that a standing structure has left, from its cores.
query, add, cite, training_table
    Look up the records, add your own, cite them, or build a table to train on.
train, evaluate, explain
    Fit and save a model, score it on studies that it never saw, or see what drives it.

Wherever a function takes mixes, it takes a path, a DataFrame, a dict, a list of dicts, or text
such as ``"w_b=0.4,slag_pct=50"``. A mistake in the input raises `MixlifeError`. Names load on
first use, so importing opens no database and loads no machine-learning library.

These arguments mean the same in every function:

db : path, optional
    The database file. Default: ``$MIXLIFE_DB``, or else the file in the user's data folder.
property : str
    The name of what is measured, such as "dnssm", "strength" or "carbonation_depth".
seed : int
    Fixes every random choice, so that the same call gives the same answer.
where : str or sequence of str
    Conditions that the records must meet, such as ``"w_b<0.45"``.
flagged : bool
    Whether to use the records that are flagged as doubtful too.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
