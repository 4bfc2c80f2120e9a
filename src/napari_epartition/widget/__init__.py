"""The napari widget."""
