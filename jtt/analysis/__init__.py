"""Scores, intervals, fusion, turn events and the studies of the two papers."""
