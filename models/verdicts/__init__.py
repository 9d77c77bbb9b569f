"""Verdicts on mixes against a project's requirement."""
