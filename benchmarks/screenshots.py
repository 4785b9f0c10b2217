"""`python -m benchmarks.screenshots` retakes the pictures in docs/images, and shrinks them with the product."""

import os

import kmeans_studio as ks
from benchmarks.common import ROOT, scratch_folder
from benchmarks.driver import Driver


def main(home):
    os.environ["XDG_CONFIG_HOME"] = str(home)
    driver = Driver()
    window, actions = driver.window, driver.space.actions

    def take(name, sample, *steps):
        window.opener.open_sample(sample)
        for step in steps:
            driver.settle()
            actions[step].trigger() if isinstance(step, str) else driver.space.k.slider.setValue(step)
        driver.settle()
        driver.pause(0.2)
        window.grab().save(str(home / "shot.png"))
        ks.quantize(home / "shot.png", effort="best").save(ROOT / "docs" / "images" / f"{name}.png")

    window.resize(1280, 720)
    take("window", "Coffee", "scheme_light", 12)
    take("stepping", "seven", "scheme_dark", "assign", "update", "assign")
    window.close()


if __name__ == "__main__":
    with scratch_folder() as folder:
        main(folder)
