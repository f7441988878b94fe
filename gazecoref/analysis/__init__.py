"""Where gaze and coreference meet: pruning, controls, intervals and reading times."""
