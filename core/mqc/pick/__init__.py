"""Which flows are weak, and which candidate replaces them."""
