"""Makes the README's picture: the review page on a made-up trip with drawn photos.

python -m docs.picture
"""

import os
import random
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from PIL import Image, ImageDraw, ImageOps

from tests.browsing import browser, reviewing
from tests.media_files import at, gps, tag

# Minutes after the last photo, the scene, and a position or keywords.
_TRIP = [
    (0, "town", (38.7139, -9.1335)),
    (4, "town", ""),
    (95, "town", "Alfama, tram"),
    (210, "sea", "Torre de Belém"),
    (1150, "hills", "Sintra, palace"),
    (35, "hills", ""),
    (280, "sea", "Cabo da Roca, sunset"),
    (90, "sea", (38.6968, -9.4215)),
    (2300, "town", "Évora"),
    (45, "hills", "cork oaks"),
    (2800, "town", "Coimbra, university"),
    (1400, "town", (41.1406, -8.6111)),
    (12, "sea", ""),
    (130, "town", "Porto, Ribeira"),
    (4000, "sea", "Algarve, cliffs"),
]
_SKIES = [("#6aa7dc", "#e6f0f5"), ("#4d5f9e", "#ffc98b"), ("#88b8d9", "#fdeccb"), ("#7a68a8", "#ffb199")]
_GROUNDS = {
    "town": ["#e9c9a0", "#d98b64", "#a8553f"],
    "hills": ["#93b8a0", "#5c9070", "#2f6148"],
    "sea": ["#5fa3c4", "#3b83ab", "#22608a"],
}


def drawn(scene: str, chance: random.Random) -> Image.Image:
    picture = ImageOps.colorize(
        Image.linear_gradient("L").resize((1200, 1500)), *chance.choice(_SKIES)
    ).resize((1200, 560))
    picture = ImageOps.expand(picture, (0, 0, 0, 340), picture.getpixel((0, 559)))
    pen = ImageDraw.Draw(picture)
    pen.circle((chance.randint(200, 1000), chance.randint(170, 380)), 70, "#fff6dc")
    for depth, colour in enumerate(_GROUNDS[scene]):
        step, rise = {"town": (110, 170), "hills": (240, 190), "sea": (60, 14)}[scene]
        ridge = [(x, 520 + 140 * depth - chance.randint(0, rise)) for x in range(0, 1200 + step, step)]
        if scene == "town":
            ridge = [corner for x, y in ridge for corner in ((x, y), (x + step / 2, y - 35), (x + step, y))]
        pen.polygon([*ridge, (1400, 900), (0, 900)], colour)
    return picture.resize((600, 450), Image.Resampling.LANCZOS)


def make_trip(folder: Path) -> None:
    chance, taken = random.Random(3), datetime(2019, 5, 11, 10, 12)
    folder.mkdir(parents=True)
    for number, (minutes, scene, known) in enumerate(_TRIP, start=2041):
        taken += timedelta(minutes=minutes)
        drawn(scene, chance).save(path := folder / f"IMG_{number}.jpg", quality=90)
        tags = at(f"{taken:%Y:%m:%d %H:%M:%S}") | {"Exif.Image.Model": "Phone 8"}
        if isinstance(known, tuple):
            north, west = (f"{round(abs(angle) * 1e4)}/10000 0/1 0/1" for angle in known)
            tags |= gps(f"{north} N", f"{west} W")
        elif known:
            tags["Xmp.dc.subject"] = known
        tag(path, tags)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, browser() as chromium:
        os.environ["WHEREFROM_DATA"] = scratch
        make_trip(Path(scratch, "Holidays"))
        with reviewing(Path(scratch, "Holidays")) as address:
            page = chromium.new_page(viewport={"width": 1280, "height": 760}, device_scale_factor=1.5)
            page.goto(address)
            page.locator(".line", has_text="IMG_2042").click()
            page.keyboard.press("a")
            page.locator(".line", has_text="IMG_2045").click()
            page.evaluate(
                "import('map.js').then(({map}) => void map.setView([38.785, -9.28], 11, {animate: false}))"
            )
            page.wait_for_timeout(4500)
            page.screenshot(path=Path(__file__).with_name("review.png"))
