"""One kind of object, found or marked: its masks, how they make a frame's labels, and its number and name."""
