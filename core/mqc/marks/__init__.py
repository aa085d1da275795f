"""Objects that a person marks with clicks and boxes, and the model that outlines and follows them."""
