"""Motion-saliency quality against the masks, with its controls, tables and reports."""
