"""The settings that settle how a corpus is read, and the bookkeeping of reading many files."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from jtt.corpus.annotation import Annotation
from jtt.corpus.formats import read_annotation, switchboard, switchboard_bulk
from jtt.errors import JttError, check_choice

CHANNEL_RULES = ("check", "match", "keep")
TIME_UNITS = ("s", "ms")


@dataclass(frozen=True)
class Reading:
    """Answers to what files can leave open. Each has a flag of the same name.

    Attributes:
        speakers: The labels of parties a and b, in files that hold more or other tiers.
        labels_are_speakers: The same label is the same person in every file.
        channels: For audio that fits its annotation only the other way round. `check` refuses it where the
            order of the parties was given and matches them to the channels where it was not, `match` always
            matches them, and `keep` never does.
        time_unit: `s` or `ms`, for tables whose header names no unit.
        exclude: Patterns such as `*.eaf` or `old/*`, of files in a folder to pass over.
        split_file: A table with the columns `conversation` and `split`. Only its conversations are read.
        ignore_audio: Take only durations from audio, so that it may be mono.
        skip_bad: Leave out the conversations that cannot be read, and say so, instead of failing.
    """

    speakers: tuple[str, ...] = ()
    labels_are_speakers: bool = False
    channels: str = "check"
    time_unit: str | None = None
    exclude: tuple[str, ...] = ()
    split_file: str | Path | None = None
    ignore_audio: bool = False
    skip_bad: bool = False

    def __post_init__(self) -> None:
        check_choice("channels", self.channels, CHANNEL_RULES)
        if self.time_unit is not None:
            check_choice("time_unit", self.time_unit, TIME_UNITS)
        pair = not isinstance(self.speakers, str) and len(self.speakers) == len({*self.speakers}) == 2
        if self.speakers and not pair:
            raise JttError(f"--speakers takes two different labels, not {self.speakers!r}.")
        if isinstance(self.exclude, str):
            vars(self).update(exclude=(self.exclude,))


class Reader:
    """Reads each annotation file once, and gathers every problem so that all can be listed in one go."""

    def __init__(self, settings: Reading) -> None:
        self.settings = settings
        self.notes: list[str] = []
        self.problems: list[str] = []
        self._read: dict[Path, Annotation | JttError] = {}

    def read_ahead(self, paths: Iterable[Path]) -> None:
        """Read now those of the files that go faster in bulk."""
        words = [path for path in paths if path.name.endswith(switchboard.WORDS) and path not in self._read]
        self._read.update(switchboard_bulk.read_regular(words))

    def annotation(self, path: Path) -> Annotation:
        if (result := self._read.get(path)) is None:
            try:
                result = read_annotation(path, self.settings.time_unit)
            except JttError as error:
                result = error
            self._read[path] = result
        if isinstance(result, JttError):
            raise result
        return result

    @contextmanager
    def attempt(self, origin: str = "") -> Iterator[None]:
        """Record a failure of the block and go on. `origin` is the manifest line that led to it."""
        try:
            yield
        except (JttError, OSError) as error:
            problem = f"{error.filename}: {error.strerror}." if isinstance(error, OSError) else str(error)
            self.problems.append(f"{problem} ({origin})" if origin else problem)

    def finish(self, read: int) -> None:
        """Raise the problems, or turn them into notes if they may be skipped and something was `read`."""
        problems = sorted(set(self.problems))
        if self.settings.skip_bad and read:
            self.notes += [f"Skipped: {problem}" for problem in problems]
        elif problems:
            if len(problems) > 1:
                problems.insert(0, f"{len(problems):,} problems in the corpus:")
            if read:
                problems.append(f"--skip_bad goes on with the conversations that could be read ({read:,}).")
            raise JttError("\n".join(problems))
