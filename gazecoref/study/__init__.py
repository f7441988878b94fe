"""Whole jobs: a study from its settings to its result files, and batch conversion."""
