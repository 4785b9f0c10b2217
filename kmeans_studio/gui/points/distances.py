"""The table of the textbooks: each point's distance to each centre, and which is closest."""

from kmeans_studio.gui.points.grid import Cell, GridView, Heading
from kmeans_studio.gui.points.numbers import brief
from kmeans_studio.gui.points.painting import as_qcolor
from kmeans_studio.pipeline.preview.table.scenes import PointScene

_MOST_COORDINATES = 3
_TINT = 0.3


class DistancesView(GridView):
    def __init__(self) -> None:
        super().__init__("Distances", "distance_table")

    def show_scene(self, scene: PointScene | None) -> None:
        if scene is None or scene.lesson is None:
            self.unload()
            return
        lesson = scene.lesson
        step = lesson.step
        clusters = scene.clusters
        closest = step.labels[lesson.listed] if step.assigned and step.labels is not None else None
        spec = ".3g" if 0 < lesson.distances.max(initial=0) < 0.5 else ",.2f"

        def distance_cell(row: int, at: int) -> Cell:
            is_skipped = lesson.skipped is not None and row < len(lesson.skipped) and bool(lesson.skipped[row, at])
            is_closest = closest is not None and closest[row] == at
            return Cell(
                format(lesson.distances[row, at], spec),
                tint=as_qcolor(clusters[at].colour, _TINT) if is_closest else None,
                quiet=is_skipped,
                struck=is_skipped,
                tip="Not measured: the triangle inequality showed that it could not matter." if is_skipped else "",
            )

        def cell(row: int, place: int) -> Cell:
            point = lesson.listed[row]
            if not place:
                values = scene.points.values[point]
                more = ", …" if len(values) > _MOST_COORDINATES else ""
                return Cell(f"({', '.join(map(brief, values[:_MOST_COORDINATES]))}{more})")
            if place <= len(clusters):
                return distance_cell(row, place - 1)
            if step.chances is not None:
                return Cell(f"{step.chances[point]:.{1 if scene.points.count < 100 else 2}%}")
            if closest is None:
                return Cell("?", quiet=True)
            return Cell(clusters[closest[row]].tag, dot=as_qcolor(clusters[closest[row]].colour))

        if step.batch is not None:
            first = "x in the batch"
        else:
            first = "x" if len(lesson.listed) == scene.points.count else f"x (first {len(lesson.listed):,})"
        widest = format(lesson.distances.max(initial=0), spec)
        headings = [Heading(first, is_number=False)]
        for cluster in clusters:
            # The notes' own heading, where there is room for it.
            text = f"dist(x, {cluster.tag})" if len(clusters) <= 2 else f"to {cluster.tag}"
            headings.append(Heading(text, tip=f"The distance to the centre of {cluster.name}", widest=widest))
        headings.append(Heading("closest", is_number=False) if step.chances is None else Heading("chance"))
        self.load(headings, len(lesson.listed), cell)
