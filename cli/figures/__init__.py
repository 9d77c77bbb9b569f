"""Figures for a paper: drawn in one style, and saved with the numbers behind them.

- ``table`` draws the distributions, a pair plot, a correlation map, a t-SNE view and the elbow
  curve.
- ``evaluate`` draws a parity plot, the residuals, a Taylor diagram and confusion matrices for each
  split. If a model is tuned, it also draws the search's convergence.
- ``paper`` draws all of those.
- ``explain`` draws a SHAP summary, the sensitivity curves, the correlations and the tree. For
  mixes, it draws the SHAP steps and the curves of the first twelve.
"""
