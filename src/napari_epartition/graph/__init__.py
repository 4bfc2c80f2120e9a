"""From maps to superpixels and weighted edges."""
