"""Each row of the Markdown table shows a measurement and its target."""

import math
from dataclasses import asdict, dataclass, field

HEADER = "| Work | Measured | Target | Met | The 2009 program (H100) | Notes |\n" + "|---" * 6 + "|"


def figure(value: float) -> str:
    """Formats a value with at least three significant digits, and never with an exponent."""
    magnitude = math.floor(math.log10(abs(value))) if value else 0
    return f"{value:.{max(0, 2 - magnitude)}f}"


@dataclass(frozen=True)
class Row:
    work: str
    unit: str = ""
    value: float | None = None
    status: str = ""
    """The status says why there is no value."""
    is_lower_bound: bool = False
    at_most: float | None = None
    at_least: float | None = None
    program_2009: str = ""
    notes: str = ""
    details: object = field(default=None, compare=False)
    """The details go only into the JSON."""

    @property
    def met(self) -> bool | None:
        if self.value is None:
            return None
        if self.at_least is not None:
            if self.value >= self.at_least:
                return True
            return None if self.is_lower_bound else False
        return None if self.at_most is None else self.value <= self.at_most

    @property
    def failed(self) -> bool:
        return self.status.startswith("failed")

    def as_json(self) -> dict[str, object]:
        return {**asdict(self), "met": self.met}

    def as_markdown(self) -> str:
        unit = self.unit if self.unit == "×" else f" {self.unit}"
        measured = self.status
        if self.value is not None:
            measured = f"{'over ' if self.is_lower_bound else ''}{figure(self.value)}{unit}"
        target = ""
        if self.at_most is not None:
            target = f"≤ {self.at_most:g}{unit}"
        if self.at_least is not None:
            target = f"≥ {self.at_least:g}{unit}"
        met = {True: "yes", False: "no", None: ""}[self.met]
        cells = [self.work, measured, target, met, self.program_2009, self.notes]
        return "| " + " | ".join(" ".join(c.split()).replace("|", r"\|") for c in cells) + " |"
