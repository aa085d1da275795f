"""Objects that a person marks with clicks and boxes, and the model that segments and follows them."""
