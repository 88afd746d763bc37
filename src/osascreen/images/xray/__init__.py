"""Lateral skull X-rays: reading them, their landmarks and measurements, and the standard crop."""
