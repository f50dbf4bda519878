"""Measure, calibrate and explain models. It needs nothing beyond the default install."""
