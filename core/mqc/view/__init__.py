"""What a window shows, prepared away from its thread."""
