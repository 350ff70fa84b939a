"""Reads a model's origins from the manual's page, so that its file says the same."""

from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs" / "terms.md"


def terms_of(model: str) -> list[dict[str, str]]:
    """The rows of the page's table whose last cell names the model."""
    rows = [line.strip("| ").split(" | ") for line in PAGE.read_text("utf-8").splitlines()]
    own = [row[:-1] for row in rows if len(row) == 4 and f"`{model}`" in row[-1]]
    if not own:
        raise ValueError(f"{PAGE} names no source of {model}")
    return [dict(zip(("source", "use", "terms"), row, strict=True)) for row in own]
