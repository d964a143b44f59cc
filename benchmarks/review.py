"""The review page on a synthetic library, in headless Chromium.

python -m benchmarks.review 50000
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks import timing
from benchmarks.library import build
from tests.browsing import browser

_MODULES_AS_GLOBALS = """async () => {
    for (const name of ["list", "map", "decisions", "server"]) {
        Object.assign(window, await import(`${name}.js`));
    }
}"""
_PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def time_page(address: str, *, decides: bool) -> None:
    with browser() as chromium:
        page = chromium.new_page(viewport={"width": 1400, "height": 900})

        def painted(action: Callable[[], object], times: int = 20) -> str:
            taken = [seconds(lambda: (action(), page.evaluate(_PAINTED))) for _ in range(times)]
            return f"{1000 * median(taken):.0f} ms (slowest {1000 * max(taken):.0f})"

        first = seconds(
            lambda: (page.goto(address), page.wait_for_selector(".cluster"), page.evaluate(_PAINTED))
        )
        print(f"| First paint of the list and the clusters | {first:.2f} s |")
        print(f"| Land and labels | {first + seconds(lambda: page.wait_for_selector('.town')):.2f} s |")
        page.evaluate(_MODULES_AS_GLOBALS)
        print(f"| Scrolling to new lines | {painted(lambda: page.evaluate('list.scrollTop += 20000'))} |")
        print(f"| Panning | {painted(lambda: page.evaluate('void map.panBy([90, 0], {animate: false})'))} |")
        print(f"| Selecting the next row | {painted(lambda: page.keyboard.press('j'))} |")
        print(f"| Regrouping | {painted(lambda: page.keyboard.press('g'), 4)} |")
        if decides:
            print(f"| Accepting a row | {painted(lambda: page.keyboard.press('a'))} |")
            again = seconds(lambda: page.evaluate("whenSaved().then(() => post('update')).then(() => 0)"))
            print(f"| Placing the rest again, in the background | {again:.1f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=50_000, help="photos in the library")
    count = parser.parse_args().count
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"WHEREFROM_DATA": f"{scratch}/data", "WHEREFROM_CACHE": f"{scratch}/cache"}
        build(library := Path(scratch, "Pictures"), count)
        timing.wherefrom("locate", library, "-o", standalone := Path(scratch, "map.html"))
        command = [sys.executable, "-m", "wherefrom", "review", library, "--no-browser"]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                print(f"| Starting, with the folder scanned before | {time.perf_counter() - started:.1f} s |")
                time_page(address, decides=True)
            finally:
                server.terminate()
        print(f"\nThe standalone map, {standalone.stat().st_size / 1e6:.0f} MB")
        time_page(standalone.as_uri(), decides=False)


if __name__ == "__main__":
    main()
