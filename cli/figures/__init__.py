"""Figures for a paper: drawn in one style, and saved with the numbers behind them."""
