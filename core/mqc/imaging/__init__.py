"""Arrays, geometry, picture files, tensors, and the rendering that export, evaluation and the window share."""
