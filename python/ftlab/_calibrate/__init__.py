"""Fitting a device file to the measurements of a real drive."""
