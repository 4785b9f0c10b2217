"""The page for an image, or for a list of them."""

from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel

from kmeans_studio.gui.actions import SEPARATOR, menu
from kmeans_studio.gui.charts import ELBOW_TIP, Charting, Charts, export_scatter_action
from kmeans_studio.gui.images.batch import BatchPanel
from kmeans_studio.gui.images.exports import Exports
from kmeans_studio.gui.images.figures import Figures
from kmeans_studio.gui.images.open_image import OpenImage
from kmeans_studio.gui.images.picture_panel import PicturePanel
from kmeans_studio.gui.images.presets import PresetPicker
from kmeans_studio.gui.images.result_card import ResultCard
from kmeans_studio.gui.images.settings_panel import SettingsPanel
from kmeans_studio.gui.images.workbench import Workbench
from kmeans_studio.gui.lanes import when_compiled
from kmeans_studio.gui.page import Page, PageMenus
from kmeans_studio.gui.services import Services
from kmeans_studio.gui.views.k_chart import KChart
from kmeans_studio.gui.views.scatter_view import ScatterView
from kmeans_studio.gui.views.scroller import Scroller
from kmeans_studio.gui.views.veil import Veil
from kmeans_studio.gui.widgets import GAP, card, choice, column, fill_row, row
from kmeans_studio.native import warmup
from kmeans_studio.pipeline.image import edits
from kmeans_studio.pipeline.preview.scenes import COLOUR_PROJECTIONS

_SIZE_TIP = "File size and quality against K. Click to adopt a K."
_LEAST_SIDE = 256  # pixels, with text of the usual size
_LOW_PAGE = 520  # pixels
_SIDE_LINES = 17  # the same, in lines of larger text


class ImagePage(Page):
    work: OpenImage

    def __init__(self, services: Services) -> None:
        super().__init__()
        self.work = work = OpenImage(self, services)
        self.figures = Figures(work)
        self.exports = Exports(work, self.figures)
        self.picture = PicturePanel(work, self.figures, self.exports.handle)
        self.workbench = Workbench(work)
        self.batch = BatchPanel(work)
        self.card = ResultCard(work, self.figures)
        self.form = SettingsPanel(work, self.figures)
        self.tool = self.presets = PresetPicker(work)
        self.scatter = ScatterView(services.lanes.rastering)
        self.charts = Charts(work)
        self.elbow = KChart("Elbow chart", "elbow_view", logarithmic=False)
        self.tradeoff = KChart("Size chart", "size_view", logarithmic=True)
        self.charts.add_k_chart(self.elbow, "Elbow", ELBOW_TIP, self._elbow_charting)
        self.charts.add_k_chart(self.tradeoff, "Size", _SIZE_TIP, self._size_charting)
        projections = {name: name for name in COLOUR_PROJECTIONS}
        self._projection = choice("Projection", "Which two directions of colour to plot.", projections)
        self._veils = [Veil(view) for view in (self.workbench.view, self.scatter, self.charts.inertia)]
        self._lay_out()
        self.menus = self._make_menus()

        self._projection.activated.connect(self._project_colours)
        self.scatter.center_clicked.connect(work.toggle_selected)
        self.picture.player.reopen.connect(self.reopen)
        work.changed.connect(self._show_state)
        work.scene_changed.connect(self._show_scene)

    @property
    def is_drawing(self) -> bool:
        return self.scatter.pending

    @property
    def is_exporting_many(self) -> bool:
        return self.batch.is_running

    def _lay_out(self) -> None:
        down = Qt.Orientation.Vertical
        centre = self.splitter("centre", down, [(self.picture, 560, True), (self.workbench, 130, False)])
        self._heading = heading = row(QLabel("Colours"), (self._projection, 1), gap=2 * GAP)
        heading.setContentsMargins(GAP, 0, GAP, 0)
        plots = [(card(heading, (self.scatter, 1), gap=0), 240, True), (card(self.charts), 200, True)]
        settings = card(self.form, margin=GAP + 3)
        self._upper = Scroller(column(self.card, settings, gap=GAP + 2), always_seen=self.card)
        self._side = side = column(self._upper, (self.splitter("side", down, plots), 1), gap=GAP + 2)
        self._fit_side()
        parts = [(self.batch, 225, False), (centre, 760, True), (side, 330, False)]
        fill_row(self, self.splitter("across", Qt.Orientation.Horizontal, parts))
        self.setContentsMargins(GAP + 2, 0, GAP + 2, 0)

    def _fit_side(self) -> None:
        self._side.setMinimumWidth(max(_LEAST_SIDE, _SIDE_LINES * self.fontMetrics().height()))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low window the choice of projection makes way for the first settings."""
        self._heading.setVisible(self.height() > _LOW_PAGE)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and "_side" in vars(self):
            self._fit_side()

    def _make_menus(self) -> PageMenus:
        exports = self.exports
        batch = self.batch
        crop = self.picture.crop
        protect = self.picture.protect
        return PageMenus(
            exports=[
                exports.image,
                exports.palette,
                batch.compress_all,
                batch.export_all,
                batch.export_beside,
                exports.labels,
                exports.masks,
                export_scatter_action(self.work, self.scatter),
                self.charts.export,
            ],
            edit=[
                crop.toggle,
                crop.remove,
                protect.toggle,
                protect.load_mask,
                protect.clear,
                SEPARATOR,
                self.presets.save,
                self.presets.remove,
                SEPARATOR,
                exports.copy,
            ],
            view=self.picture.view_actions,
            own=[self.workbench.menu, menu(self, "&Clusters", [self.charts.replay, *self.picture.steps.menu_actions])],
        )

    def _show_state(self) -> None:
        project = self.work.project
        for veil in self._veils:  # the palette is not that of a compressed file
            veil.setVisible(project.compress is not None)
        self._upper.setVisible(not project.stepping)  # a step has no file, and the plots are what it is about
        self.charts.offer(self.elbow, not project.settings.exact_palette)
        self.charts.offer(self.tradeoff, not (project.settings.exact_palette or project.shared_palette))

    def _show_scene(self) -> None:
        scene = self.work.scene
        self.scatter.show_plot(scene.plot if scene else None, scene.swatches if scene else (), self.work.selected)

    def _project_colours(self) -> None:
        self.work.look_at(self.work.look._replace(projection=self._projection.currentData()))

    def _elbow_charting(self) -> Charting:
        project = self.work.project
        depends_on = edits.without_k(project.settings), project.shared_palette
        return Charting(depends_on, partial(self.work.preview.sweep, project), self.elbow.show_sweep)

    def _size_charting(self) -> Charting:
        settings = edits.without_k(self.work.settings)
        work = when_compiled(warmup.EVERY_IMAGE, partial(self.work.preview.tradeoffs, settings))
        return Charting(settings, work, self.tradeoff.show_tradeoffs)
