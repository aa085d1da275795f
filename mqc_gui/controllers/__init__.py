"""Controllers join the views to the state, and start the jobs."""
