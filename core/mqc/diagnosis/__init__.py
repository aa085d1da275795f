"""Where a frame's flow is wrong, and why."""
