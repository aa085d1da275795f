"""Widgets. They show what they are given and say what the user asked for; none starts work."""
