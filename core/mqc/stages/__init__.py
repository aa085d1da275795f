"""Each kind of result: what it is made from, its key, and how to compute it."""
