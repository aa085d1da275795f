"""References other than the color map: masks, and boxes that are followed through a shot."""
