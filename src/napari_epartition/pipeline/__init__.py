"""The settings, the steps in order, tiles, and the result."""
