"""A waiting list, from its upload to its ranked pages."""
