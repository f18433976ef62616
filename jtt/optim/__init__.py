"""Scaled conjugate gradient. Nothing here knows about speech."""
