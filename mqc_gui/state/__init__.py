"""What is open and what is shown. It holds no widget and starts no work."""
