"""The scene generator and the trainer of the contour detector. Not installed."""
