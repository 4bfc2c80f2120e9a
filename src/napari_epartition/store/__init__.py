"""Superpixels, boundary map, graphs and labels by box, in memory or on disk."""
