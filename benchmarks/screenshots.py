"""`python -m benchmarks.screenshots` retakes the manual's pictures, and shrinks them with the product."""

import os
import shutil
from dataclasses import replace

from PIL import Image

import kmeans_studio as ks
from benchmarks.common import CORPUS, ROOT, scratch_folder
from benchmarks.driver import Driver
from kmeans_studio.project.asking import compressing

SAMPLES = ROOT / "resources" / "samples"


def main(home):
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = str(home)
    driver = Driver()
    window = driver.window
    window.resize(1280, 780)

    def take(name):
        driver.settle()
        driver.rest()
        driver.pause(0.3)
        window.grab().save(str(home / "shot.png"))
        ks.quantize(home / "shot.png", effort="best").save(ROOT / "docs" / "images" / f"{name}.png")

    driver.open(SAMPLES / "coffee.png")
    driver.do("scheme_light")
    window.toolbar.k.slider.setValue(12)
    take("window")

    driver.open(SAMPLES / "cat.png")
    driver.do("scheme_dark")
    project = replace(driver.work.project, settings=replace(driver.work.settings, k=24))
    driver.commit(compressing(project, {"crop": "400x260+20+30", "format": "avif"}))
    take("compress")

    site = home / "site"
    site.mkdir()
    for name in ("cat", "coffee"):
        Image.open(SAMPLES / f"{name}.png").convert("RGB").save(site / f"{name}.jpg", quality=95)
    Image.open(SAMPLES / "coffee.png").crop((0, 90, 600, 290)).save(site / "banner.webp", quality=95)
    shutil.copy(home / "shot.png", site / "screenshot.png")
    driver.open(site)
    driver.do("scheme_light")
    driver.do("compress_all", home / "web")
    take("folder")

    driver.open(CORPUS / "points" / "penguins.csv")
    window.services.messages.say("")
    for number, name in enumerate(("Small", "Large", "Long-billed")):
        driver.work.rename(number, name)
        driver.settle()
    window.tables.details.setCurrentIndex(2)
    window.tables.charts.setCurrentIndex(1)
    take("table")

    window.opener.open_sample("seven")
    driver.do("scheme_dark")
    window.services.messages.say("")
    window.tables.charts.setCurrentIndex(0)
    for _ in range(5):
        driver.do("next")
    take("stepping")
    window.close()


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder)
