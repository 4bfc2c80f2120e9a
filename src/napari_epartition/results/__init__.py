"""What a run gives back, and all that can be done with it."""
