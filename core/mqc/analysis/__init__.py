"""Computing whatever a review lacks."""
