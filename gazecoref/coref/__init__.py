"""Mention pairs, resolvers, scores and the pronoun model. Knows nothing of gaze."""
