"""How models are trained, and the names of the choices. Light enough for the command line's help."""

from dataclasses import dataclass

from jtt.errors import JttError, check_choice

SCHEDULES = ("auto", "paper", "complete")
OPTIMIZER_NAMES = ("auto", "scg", "lbfgs", "adam")
DTYPES = ("float32", "float64")
STATISTICS = ("running", "conversation")
DEVICES = ("auto", "cpu", "gpu")


@dataclass(frozen=True)
class Training:
    """Everything but the data and a model's own settings that decides what the model learns.

    Attributes:
        schedule: `auto` is jtt's quickest way to a low dev score, with a weight penalty that fades as the
            training set grows. `paper` runs 100 iterations on every 1024th exemplar, then on every 512th, and
            so on. `complete` runs on all of them until the loss stops changing.
        optimizer: `auto` is SCG, except that the `auto` schedule gives large uncounted sets to minibatch
            Adam, which reaches the same score about ten times sooner.
        max_iterations: Where `complete` gives up.
        effort: Multiplies the iterations of the `auto` schedule.
        statistics: `running` normalises loudness with the past alone. `conversation` uses the whole channel,
            future included, as the paper does.
    """

    schedule: str = "auto"
    optimizer: str = "auto"
    max_iterations: int = 2000
    effort: float = 1.0
    dtype: str = "float32"
    statistics: str = "running"

    def __post_init__(self) -> None:
        check_choice("schedule", self.schedule, SCHEDULES)
        check_choice("optimizer", self.optimizer, OPTIMIZER_NAMES)
        check_choice("dtype", self.dtype, DTYPES)
        check_choice("statistics", self.statistics, STATISTICS)
        if not 1 <= self.max_iterations <= 10**9:
            raise JttError(f"max_iterations must be between 1 and 10^9, not {self.max_iterations}.")
        if not 0 < self.effort <= 1000:
            raise JttError(f"effort must be above 0 and at most 1,000, not {self.effort}.")


@dataclass(frozen=True)
class Resources:
    """Where models are trained. It changes results only by rounding.

    Attributes:
        device: `auto` takes every GPU that JAX sees, or else every CPU core.
        workers: How many groups of models train at once, in place of one per core or GPU.
        scheduler: The address of a Dask scheduler, whose workers then do the training.
        progress: Show a progress bar on standard error.
    """

    device: str = "auto"
    workers: int | None = None
    scheduler: str | None = None
    progress: bool = False

    def __post_init__(self) -> None:
        check_choice("device", self.device, DEVICES)
        if self.workers is not None and not 1 <= self.workers <= 4096:
            raise JttError(f"workers must be between 1 and 4,096, not {self.workers}.")
