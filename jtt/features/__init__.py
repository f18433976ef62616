"""Conversations to arrays: energy, normalisation, contexts and density."""
