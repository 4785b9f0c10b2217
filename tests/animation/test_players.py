"""Every kind of file that is written plays the same in Pillow, ffmpeg and Chromium."""

import base64
import json
import os
import queue
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from tests.animation.clips import at_times_of, film, in_pillow, quantized, screen, shown, sticker, two_scenes, visible

FFMPEG = shutil.which("ffmpeg")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
PAGE = """<script type="module">
const played = [];
for (const [type, text] of FILES) {
  const decoder = new ImageDecoder({type, data: Uint8Array.from(atob(text), letter => letter.charCodeAt(0))});
  await Promise.all([decoder.tracks.ready, decoder.completed]);
  const frames = [];
  for (let frameIndex = 0; frameIndex < decoder.tracks.selectedTrack.frameCount; frameIndex++) {
    const {image} = await decoder.decode({frameIndex});
    const context = new OffscreenCanvas(image.displayWidth, image.displayHeight).getContext("2d");
    context.drawImage(image, 0, 0);
    const {data} = context.getImageData(0, 0, image.displayWidth, image.displayHeight);
    frames.push([btoa(String.fromCharCode(...data)), image.duration / 1000]);
    image.close();
  }
  played.push(frames);
}
fetch("/", {method: "POST", body: JSON.stringify(played)});
</script>"""


def blinking():
    """A sprite that shows for one frame at a time over a busy ground, which is cheapest to undo by restoring."""
    frames = np.repeat(screen(1), 6, axis=0)
    frames[:, 14:, :, :3] = np.random.default_rng(0).integers(0, 2, (50, 96, 1)) * 200
    for number in (1, 2, 4):
        frames[number, 20:50, 15 * number : 15 * number + 25, :3] = (250, 0, 0)
    return frames


@pytest.fixture(scope="module")
def results():
    every_grey = ",".join(f"#{level:02x}{level:02x}{level:02x}" for level in range(256))
    cases = {
        "film": (film(), {"thrift": 0.5}),
        "few colours": (film(), {"k": 3}),
        "sixteen": (film(), {"k": 16, "thrift": 1}),
        "full table": (film(), {"palette": every_grey}),
        "scenes": (two_scenes(), {"k": 24}),
        "sticker": (sticker(film()), {"k": 32, "thrift": 0.5}),
        "sticker scenes": (sticker(two_scenes()), {"k": 16}),
        "exact sticker": (sticker(screen()), {}),
        "screen": (screen(inks=90), {"k": 32, "thrift": 1}),
        "blinking": (blinking(), {}),
        "classic": (film(), {"k": 16, "dither": "atkinson", "thrift": 0.5}),
    }
    return {
        (name, format): quantized(frames, format=format, **options)
        for name, (frames, options) in cases.items()
        for format in ("gif", "png", "webp")
    }


def assert_plays(name, result, frames, durations):
    assert sum(durations) == pytest.approx(sum(result.picture.durations)), name
    assert np.array_equal(visible(at_times_of(result, frames, durations)), shown(result)), name


def test_pillow(results):
    for name, result in results.items():
        assert_plays(name, result, *in_pillow(result.encode()))


def test_a_result_plays_the_same_in_a_format_that_it_was_not_made_for(results):
    many_colours = quantized(two_scenes().repeat(3, axis=1).repeat(3, axis=2), 200)
    assert len(many_colours.scenes) == 2
    for result in (many_colours, results["sticker scenes", "gif"], results["film", "png"]):
        for format in ("gif", "png", "webp"):
            assert_plays(format, result, *in_pillow(result.encode(format)))


@pytest.mark.skipif(not FFMPEG, reason="ffmpeg is absent")
def test_ffmpeg(results, tmp_path):
    for (name, format), result in results.items():
        if format == "webp":  # ffmpeg has no decoder for animated WebP
            continue
        path = tmp_path / f"clip.{format}"
        path.write_bytes(result.encode())
        command = [FFMPEG, "-v", "error", "-i", path, "-fps_mode", "passthrough", "-f", "rawvideo", "-pix_fmt", "rgba"]
        pixels = subprocess.run([*command, "-"], capture_output=True, check=True).stdout
        frames = np.frombuffer(pixels, np.uint8).reshape(-1, *result.frames.shape[1:], 4)
        _, durations = in_pillow(result.encode())
        assert len(frames) == len(durations)
        assert_plays((name, format), result, frames, durations)


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is absent")
def test_chromium(results, tmp_path):
    files = [[f"image/{result.format}", base64.b64encode(result.encode()).decode()] for result in results.values()]
    played = in_chromium(PAGE.replace("FILES", json.dumps(files)), tmp_path)
    for (name, result), frames in zip(results.items(), played, strict=True):
        pixels = np.frombuffer(b"".join(base64.b64decode(text) for text, _ in frames), np.uint8)
        assert_plays(name, result, pixels.reshape(-1, *result.frames.shape[1:], 4), [time for _, time in frames])


def in_chromium(page, profile):
    """Serve the page on this computer, and return the JSON that it posts back."""
    answers = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(page.encode())

        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

    flags = ["--headless", "--disable-gpu", "--no-first-run", f"--user-data-dir={profile}", "--no-proxy-server"]
    flags += ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
    flags.append("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")  # it does not start as root otherwise
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/"
        with subprocess.Popen([CHROMIUM, *flags, address], stderr=subprocess.DEVNULL) as browser:
            try:
                return answers.get(timeout=120)
            finally:
                browser.terminate()
                server.shutdown()
