"""Decoding, the frozen backbone and its cache, landmarks, crops, and the one training loop."""
