"""How good a motion map or a final mask truly is, as far as can be told without true masks."""
