"""What became of each file of a batch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from typing import Literal

from kmeans_studio.palette import Palette, to_hex
from kmeans_studio.phrases import describe_change

# "blocked" is a skip that overwriting would mend. People see it as skipped.
Status = Literal["saved", "kept", "skipped", "blocked", "failed"]


@dataclass(frozen=True)
class Outcome:
    input: Path
    output: Path
    status: Status
    reason: str = ""
    bytes_before: int | None = None
    bytes_after: int | None = None
    palette: Palette | None = None
    psnr: float | None = None
    notices: tuple[str, ...] = ()
    error: type[Exception] | None = None  # the kind of failure
    format: str | None = None
    quality: float | None = None  # measured only when it was a goal
    palette_sizes: tuple[int, ...] = ()  # of the scenes, whose palettes are end to end in `palette`

    @property
    def k(self) -> int:
        return max(self.palette_sizes, default=0)

    @property
    def larger(self) -> bool:
        return self.bytes_before is not None and self.bytes_after is not None and self.bytes_after > self.bytes_before

    @property
    def written(self) -> bool:
        return self.status in ("saved", "kept")

    @property
    def undone(self) -> bool:
        """Whether the request was left undone. A result that was left out for its size is as requested."""
        return not self.written and not self.larger

    @property
    def shown_status(self) -> str:
        return "skipped" if self.status == "blocked" else self.status

    def as_json(self) -> dict[str, object]:
        colours = self.palette.colours if self.palette else ()
        return {
            "input": str(self.input),
            "output": str(self.output),
            "status": self.shown_status,
            "reason": self.reason,
            "format": self.format,
            "bytes_before": self.bytes_before,
            "bytes_after": self.bytes_after,
            "larger": self.larger,
            "k": self.k,
            "psnr": self.psnr if self.psnr is not None and isfinite(self.psnr) else None,
            "quality": self.quality,
            "palette": list(map(to_hex, colours)),
            "notices": list(self.notices),
        }


def summarise(outcomes: Sequence[Outcome]) -> str:
    counts = Counter(outcome.shown_status for outcome in outcomes)
    told = ["saved", *(status for status in ("kept", "skipped", "failed") if counts[status])]
    text = ", ".join(f"{counts[status]} {status}" for status in told)
    written = [outcome for outcome in outcomes if outcome.written]
    if written:
        before = sum(outcome.bytes_before or 0 for outcome in written)
        after = sum(outcome.bytes_after or 0 for outcome in written)
        text += f": {describe_change(before, after)}"
    if larger := sum(outcome.larger for outcome in written):
        text += f"; {larger} larger than {'its source' if larger == 1 else 'their sources'}"
    return f"{text}."
