"""Starting Qt, and putting state, views and controllers together."""
