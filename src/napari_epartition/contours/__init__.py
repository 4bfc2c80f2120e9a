"""From an image to boundary and foreground maps, and the choice of content and size."""
