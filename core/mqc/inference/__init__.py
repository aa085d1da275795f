"""Running the models on a clip's frames. It knows nothing of projects or of what is stored."""
