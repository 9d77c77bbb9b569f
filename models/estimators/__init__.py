"""The catalogue of models, and how one is fitted and tuned on grouped folds of the records."""
