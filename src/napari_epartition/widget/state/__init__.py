"""What the widgets know and decide, with neither napari nor Qt."""
