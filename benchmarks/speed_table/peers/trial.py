"""The peers' programs share their arguments, their timing, and the choice of the best variant."""

import json
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import TypeVar

Result = TypeVar("Result")


class OutOfTimeError(Exception):
    """A run has had all the time that a peer gets."""


@dataclass(frozen=True)
class Attempt:
    """An `Attempt` is one variant's run. Without `times_ms` it has a `failure`, or it timed out."""

    notes: str
    times_ms: tuple[float, ...] = ()
    failure: str = ""


@dataclass
class Trial:
    folder: Path
    device: str
    seconds: float
    deadline: float = float("inf")

    @staticmethod
    def from_arguments() -> "Trial":
        folder, device, seconds = sys.argv[1:]
        return Trial(Path(folder), device, float(seconds))

    def check_time(self) -> None:
        """Raises `OutOfTimeError` after the deadline. A slow peer calls it between its steps."""
        if time.perf_counter() > self.deadline:
            raise OutOfTimeError

    def attempt(
        self,
        form: str,
        work: Callable[[], Result],
        judge: Callable[[Result], tuple[bool, str]],
        warm_up: Callable[[], object] = lambda: None,
    ) -> Attempt:
        """Times `work`, which must wait for its device.

        `judge` says whether the result is accurate enough, and how accurate.
        """
        times: list[float] = []

        def timed() -> Result:
            start = time.perf_counter()
            self.deadline = start + self.seconds
            result = work()
            times.append(1000 * (time.perf_counter() - start))
            return result

        try:
            warm_up()
            is_enough, accuracy = judge(timed())
            while is_enough and len(times) < 9 and sum(times) < 700:
                timed()
        except OutOfTimeError:
            return Attempt(f"{form}; not converged")
        except Exception as error:  # Another variant may still work.
            return Attempt(form, failure=f"{type(error).__name__}: {error}")
        finally:
            self.deadline = float("inf")
        if not is_enough:
            return Attempt(f"{form}; {accuracy}", failure="not accurate enough")
        return Attempt(f"{form}; {accuracy}", tuple(times))

    def best(self, attempts: list[Attempt]) -> dict[str, object]:
        """Returns the fields of the peer's row."""
        if finished := [attempt for attempt in attempts if attempt.times_ms]:
            fastest = min(finished, key=lambda attempt: median(attempt.times_ms))
            return {"value": median(fastest.times_ms), "notes": fastest.notes}
        if stopped := [attempt for attempt in attempts if not attempt.failure]:
            return {"value": 1000 * self.seconds, "is_lower_bound": True, "notes": stopped[0].notes}
        return {"status": f"failed: {attempts[-1].failure}", "notes": attempts[-1].notes}

    def report(self, attempts: list[Attempt]) -> None:
        fields = {**self.best(attempts), "details": [asdict(attempt) for attempt in attempts]}
        (self.folder / "result.json").write_text(json.dumps(fields))


def until_one_works(attempts: Iterable[Attempt]) -> list[Attempt]:
    """Makes the attempts, ordered from the cheapest to the safest, until one does not fail."""
    made = []
    for attempt in attempts:
        made.append(attempt)
        if not attempt.failure:
            break
    return made
