"""Decoding, the frozen backbone and its cache, landmarks, crops, and the one training loop."""

import os

# By default torch's threads spin while they wait for each other, which makes them many times
# slower once another program wants a core. OpenMP reads this when torch is first imported.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
