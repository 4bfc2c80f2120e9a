"""From edges to node labels. Knows nothing of images."""
