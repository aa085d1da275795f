"""The color and motion saliency models."""
