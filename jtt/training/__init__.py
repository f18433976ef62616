"""Populations of models: packing, schedules, devices and resuming."""
