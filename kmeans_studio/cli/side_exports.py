"""What `quantize` and `compress` write besides their images."""

import argparse
from pathlib import Path

from kmeans_studio.cli.console import tell
from kmeans_studio.cli.image_request import Request
from kmeans_studio.errors import SettingsError
from kmeans_studio.formats.atomic import make_folder
from kmeans_studio.formats.images.reading import is_image
from kmeans_studio.palette import Palette
from kmeans_studio.pipeline.making import Output
from kmeans_studio.pipeline.outputs import OutputPlan, Target
from kmeans_studio.project import files, presets
from kmeans_studio.project.image import ImageProject


class SideExports:
    """Making this claims every name that is known, so that a clash stops the command before any work."""

    def __init__(self, arguments: argparse.Namespace, request: Request, images: int, plan: OutputPlan) -> None:
        self._arguments = arguments
        self._plan = plan
        project = request.project
        wants_segments = arguments.export_labels or arguments.export_masks
        if project.compress and (wants_segments or arguments.export_palette):
            raise SettingsError("The project holds a compressed picture, which has no palette to export: give -k.")
        if wants_segments and images > 1:
            raise SettingsError("--export-labels and --export-masks take one image at a time.")
        if arguments.export_labels:
            self._claim_labels()
        if arguments.export_palette:
            self._claim_palette(project, images)
        if arguments.save_project:
            files.check_project_name(arguments.save_project)
            plan.add_named(arguments.save_project, arguments.overwrite, replacing=request.project_file)
        if arguments.save_preset:
            plan.add_named(presets.preset_path(arguments.save_preset), arguments.overwrite)

    def _claim_labels(self) -> None:
        from kmeans_studio.formats.images.writing.labels import check_label_path

        check_label_path(self._arguments.export_labels)
        self._plan.add_named(self._arguments.export_labels, self._arguments.overwrite)

    def _claim_palette(self, project: ImageProject, images: int) -> None:
        from kmeans_studio.formats.palettes import palette_format

        arguments = self._arguments
        palette_format(arguments.export_palette, arguments.palette_format)
        if images > 1 and not (project.shared_palette or project.settings.exact_palette):
            raise SettingsError("Several images have several palettes: add --shared-palette to export one.")
        given = project.settings.palette
        # A palette file may be written back over itself, but not over an image that its colours were taken from.
        origin = Path(given.origin) if given and given.origin and not is_image(given.origin) else None
        self._plan.add_named(arguments.export_palette, arguments.overwrite, replacing=origin)

    def write_segments(self, output: Output) -> None:
        """The masks are named after their colours, so they are claimed only now, though still before any write."""
        from kmeans_studio.pipeline.image.result import Result

        arguments = self._arguments
        if not isinstance(output, Result):
            return
        if arguments.export_masks:
            for path in output.mask_paths(arguments.export_masks):
                self._plan.claim(path)
                Target(path).check(arguments.overwrite)
        if arguments.export_labels:
            output.save_labels(arguments.export_labels)
        if arguments.export_masks:
            output.save_masks(arguments.export_masks)

    def write_the_rest(self, project: ImageProject, palette: Palette | None) -> None:
        arguments = self._arguments
        if arguments.export_palette and palette:
            from kmeans_studio.formats.palettes import write_palette

            make_folder(Path(arguments.export_palette).parent)
            for notice in write_palette(palette, arguments.export_palette, arguments.palette_format):
                tell(notice)
        if arguments.save_project:
            files.save_project(project, Path(arguments.save_project))
        if arguments.save_preset:
            presets.save_preset(arguments.save_preset, project.settings)
