"""Stimulus pages, the annotation program and simulated annotators."""
