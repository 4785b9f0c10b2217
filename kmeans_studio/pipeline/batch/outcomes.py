"""What became of each file of a batch."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kmeans_studio.palette import Palette, to_hex
from kmeans_studio.phrases import describe_change

Status = Literal["saved", "kept", "skipped", "blocked", "failed"]


@dataclass(frozen=True)
class Outcome:
    input: Path
    output: Path
    status: Status  # "blocked" is a skip that leaves the request undone: the output already exists
    reason: str = ""
    bytes_before: int | None = None
    bytes_after: int | None = None
    palette: Palette | None = None
    psnr: float | None = None
    notices: tuple[str, ...] = ()
    error: type[Exception] | None = None  # the kind of failure

    @property
    def larger(self) -> bool:
        return None not in (self.bytes_before, self.bytes_after) and (self.bytes_after or 0) > (self.bytes_before or 0)

    def as_json(self) -> dict[str, Any]:
        colours = self.palette.colours if self.palette else ()
        return {
            "input": str(self.input), "output": str(self.output),
            "status": "skipped" if self.status == "blocked" else self.status, "reason": self.reason,
            "bytes_before": self.bytes_before, "bytes_after": self.bytes_after, "larger": self.larger,
            "k": len(colours), "psnr": None if self.psnr == float("inf") else self.psnr,
            "palette": list(map(to_hex, colours)), "notices": list(self.notices),
        }  # fmt: skip


def summarise(outcomes: Sequence[Outcome]) -> str:
    written = [outcome for outcome in outcomes if outcome.status in ("saved", "kept")]
    counts = Counter("skipped" if outcome.status == "blocked" else outcome.status for outcome in outcomes)
    text = ", ".join(f"{counts[x]} {x}" for x in ("saved", "kept", "skipped", "failed") if counts[x] or x == "saved")
    if written:
        text += ": " + describe_change(
            sum(x.bytes_before or 0 for x in written), sum(x.bytes_after or 0 for x in written)
        )
    if larger := sum(outcome.larger for outcome in written):
        text += f"; {larger} larger than {'its source' if larger == 1 else 'their sources'}"
    return text + "."
