"""Axes, spacing and resampling; reading and writing files."""
