"""From fixations to words, reading measures, windows and regression counts."""
