"""From an image and settings to a plan in which nothing is unknown."""
