"""A picture that came from no file, as bytes that a project can keep."""

from io import BytesIO

from PIL import Image

from kmeans_studio.picture import Picture


def as_png(picture: Picture) -> bytes:
    first, *rest = map(Image.fromarray, picture.frames)
    file = BytesIO()
    timing = {"duration": list(picture.durations), "loop": picture.plays} if rest else {}
    first.save(file, "PNG", compress_level=1, dpi=picture.dpi, save_all=bool(rest), append_images=rest, **timing)
    return file.getvalue()
