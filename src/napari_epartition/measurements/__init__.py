"""From labels to tables."""
