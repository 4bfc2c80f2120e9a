"""Carry out a plan by blocks: build graphs, join and solve them, and paint the labels."""
