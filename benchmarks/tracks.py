"""python -m benchmarks.tracks [MEGABYTES]: a made-up Records.json, a gigabyte by default."""

import json
import sys
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks import timing

_START = datetime(2015, 1, 1)
_READ = "import sys, pathlib, wherefrom.formats.tracks as t; t.read_tracks([pathlib.Path(sys.argv[1])])"


def make(path: Path, size: int) -> int:
    """A fix a minute, laid out as Google does. Returns how many."""
    activity = [{"type": kind, "confidence": 30} for kind in ("STILL", "ON_FOOT")]
    record = {"latitudeE7": "NORTH", "longitudeE7": -91400000, "accuracy": 20, "source": "WIFI"}
    record |= {"activity": [{"activity": activity, "timestamp": "WHEN"}], "deviceTag": 1, "timestamp": "WHEN"}
    template = json.dumps(record, indent=2)
    count = size // len(template)
    with path.open("w") as file:
        file.write('{"locations": [')
        for minute in range(count):
            when = f"{(_START + timedelta(minutes=minute)).isoformat()}.000Z"
            text = template.replace('"NORTH"', str(387100000 + minute % 1440 * 100)).replace("WHEN", when)
            file.write("," + text if minute else text)
        file.write("]}")
    return count


if __name__ == "__main__":
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as folder:
        records, photos = Path(folder, "Records.json"), Path(folder, "photos.csv")
        photos.write_text("owner,taken\nana,2015-01-01T12:00:00Z\n")
        print(f"{megabytes:,} MB, {make(records, megabytes * 1_000_000):,} fixes")
        print(f"Read: {timing.python('-c', _READ, records)}")
        print(f"Read and placed: {timing.wherefrom('locate', photos, records)}")
