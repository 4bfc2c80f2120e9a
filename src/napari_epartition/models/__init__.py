"""The trained parts: the contour detector, and the small networks that read its answers."""
