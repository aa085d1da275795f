"""The mqc-gui window."""
