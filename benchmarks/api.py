"""`wherefrom serve` under load from wrk, on synthetic items: python -m benchmarks.api [-m MODEL]"""

import argparse
import json
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import polars as pl
import psutil

from benchmarks.corpus import Corpus

ITEMS = 60_000
_UNSEEN_CHUNK = 999  # so that a model trained on the corpus has met none of these owners

# Sends the lines of a file in turn, each as one body.
_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    requests[#requests + 1] = wrk.format("POST", "/locate", {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
"""
_REPORT = """
function done(summary, latency)
  local errors = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end
"""


def items() -> list[dict[str, object]]:
    """Half have their tags as a list, and half as one text. Empty cells are left out."""
    frame = Corpus().chunk(_UNSEEN_CHUNK, ITEMS, text=True).drop("latitude", "longitude")
    rows = frame.with_columns(pl.col("taken", "uploaded").dt.strftime("%F %T")).to_dicts()
    for row in rows[::2]:
        row["tags"] = ", ".join(row["tags"])
    return [{key: value for key, value in row.items() if value} for row in rows]


@contextmanager
def server(model: str | None) -> Iterator[tuple[str, psutil.Process]]:
    command = [sys.executable, "-m", "wherefrom", "serve", "--port", "0", *(["-m", model] if model else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            for line in process.stderr:
                if found := re.search(r"http://[\d.:]+", line):
                    yield found[0], psutil.Process(process.pid)
                    return
                print(line, end="", file=sys.stderr)
            sys.exit("The server did not start.")
        finally:
            process.terminate()


def load(url: str, rows: Sequence[object], size: int, connections: int, seconds: int) -> str:
    """A row of the table. With no `rows`, it asks for /health."""
    with tempfile.TemporaryDirectory() as folder:
        script, bodies = Path(folder, "script.lua"), Path(folder, "bodies")
        script.write_text((_SCRIPT if rows else "") + _REPORT)
        bodies.write_text(
            "".join(json.dumps(rows[at : at + size]) + "\n" for at in range(0, len(rows), size))
        )
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "30s", "-s", script]
        printed = subprocess.check_output(["wrk", *options, f"{url}/health", "--", bodies], text=True)
    rate, median, p99, errors = map(float, printed.splitlines()[-1].split())
    if errors:
        sys.exit(f"{errors:.0f} requests failed.")
    return (
        f"{connections} | {rate:,.0f} | {rate * size * bool(rows):,.0f} | {median:,.0f} ms | {p99:,.0f} ms |"
    )


def _sent(url: str, body: bytes, length: int) -> socket.socket:
    client = socket.create_connection((urlsplit(url).hostname, urlsplit(url).port), timeout=60)
    client.sendall(b"POST /locate HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % length + body)
    return client


def abandoned(url: str, process: psutil.Process, rows: Sequence[object], count: int) -> str:
    """How long a batch waits after `count` others, whose clients all left a moment after sending."""
    body = json.dumps(rows[:10_000]).encode()
    clients = [_sent(url, body, len(body)) for _ in range(count)]
    time.sleep(0.2)
    held = process.memory_info().rss
    for client in clients:
        client.close()
    started = time.perf_counter()
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/locate", body).read()
    seconds, most = time.perf_counter() - started, max(held, process.memory_info().rss)
    return f"After {count} abandoned batches, the next takes {seconds:.1f} s. Memory: {most / 1e9:.2f} GB"


def stalled(url: str, count: int) -> str:
    started = time.perf_counter()
    for client in [_sent(url, b"[{", 1_000) for _ in range(count)]:
        with client:
            client.recv(1)
    return f"{count} stalled uploads are closed after {time.perf_counter() - started:.0f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-m", "--model")
    parser.add_argument("--seconds", type=int, default=10)
    arguments = parser.parse_args()
    rows, seconds = items(), arguments.seconds
    print("| Request | Connections | Requests a second | Items a second | Median | p99 |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    with server(arguments.model) as (url, process), ThreadPoolExecutor(1) as beside:
        for size, connections in ((1, 1), (1, 16), (1, 32), (1, 64), (100, 2), (1_000, 2), (10_000, 1)):
            print(
                f"| {size:,} item{'s' * (size > 1)} |",
                load(url, rows, size, connections, seconds),
                flush=True,
            )
        for label, sent in (("1 item", rows), ("`/health`", [])):
            batches = beside.submit(load, url, rows, 10_000, 1, seconds)
            print(f"| {label}, during batches of 10,000 |", load(url, sent, 1, 1, seconds), flush=True)
            batches.result()
        for count in (0, 20, 200):
            print(abandoned(url, process, rows, count), flush=True)
        print(stalled(url, 200))


if __name__ == "__main__":
    main()
