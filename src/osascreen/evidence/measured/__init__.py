"""Evidence cards from a photo's landmarks and a cephalogram's angles, with no language model."""
