"""One module per command, named after it.

A module's docstring is the command's help. `define(values)` declares its flags and `run(values)` calls the
public API through the lazy `jtt` namespace, so that help and flag errors never wait for JAX.
"""
