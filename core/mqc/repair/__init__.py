"""Making a better flow than any candidate, from the picked flow and the outline of its object."""
