"""Why a flagged frame's flow is bad."""
