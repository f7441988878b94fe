"""The HTML report, and the numbers behind the figures."""
