"""The annotation program's window and trackers. These modules need pygame."""
