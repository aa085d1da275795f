"""Writing a project in the layouts that trainers read."""
