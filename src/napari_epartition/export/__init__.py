"""Outlines for other programs: ImageJ and QuPath."""
