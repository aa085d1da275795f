"""Training the saliency models (Eq. 2 and 4)."""
