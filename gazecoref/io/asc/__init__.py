"""EyeLink's ASC text, as written by edf2asc."""

from gazecoref.io.asc.reader import read_asc

__all__ = ["read_asc"]
