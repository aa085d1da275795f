"""A clip that the program renders itself."""
