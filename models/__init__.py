"""Predictors, laboratory calculations, service life and physics. Returns data, prints nothing."""
