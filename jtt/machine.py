"""What a result or a timing was made on."""

import platform
from importlib.metadata import version
from typing import Any

import psutil

from jtt.runtime import cores

LIBRARIES = ("jtt", "jax", "jaxlib", "optax", "numpy")


def versions() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in LIBRARIES}


def describe_machine() -> dict[str, Any]:
    memory = round(psutil.virtual_memory().total / 2**30)
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "cores": cores(),
        "GiB": memory,
    } | versions()
