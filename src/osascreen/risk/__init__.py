"""From named numbers to a probability, and from a probability to a decision."""
