"""Screen adults for obstructive sleep apnea, to decide who gets a sleep study first."""
