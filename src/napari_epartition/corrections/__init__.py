"""A user's corrections: constraints at image positions, and how labels come to honour them."""
