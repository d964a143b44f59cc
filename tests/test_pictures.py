"""Files as upright frames, and the cache of what is computed from them."""

import io
import shutil
import struct
import zlib

import exiv2
import numpy as np
import pytest
from picture_files import difference, filmed, saved, scene
from PIL import Image, ImageOps

from wherefrom.errors import InputError
from wherefrom.vision import frames
from wherefrom.vision.features import Extractor, extracted
from wherefrom.vision.frames import frames_of

UPRIGHT = scene(0)
TURN = Image.Transpose
# How a camera stores an upright scene under each EXIF orientation.
STORED = {
    1: UPRIGHT,
    2: UPRIGHT.transpose(TURN.FLIP_LEFT_RIGHT),
    3: UPRIGHT.transpose(TURN.ROTATE_180),
    4: UPRIGHT.transpose(TURN.FLIP_TOP_BOTTOM),
    5: UPRIGHT.transpose(TURN.TRANSPOSE),
    6: UPRIGHT.transpose(TURN.ROTATE_90),
    7: UPRIGHT.transpose(TURN.TRANSVERSE),
    8: UPRIGHT.transpose(TURN.ROTATE_270),
}


def only_frame(path, side=500):
    [frame] = frames_of(str(path), side)
    assert frame.mode == "RGB"
    return frame


def exif(orientation):
    block = Image.Exif()
    block[0x0112] = orientation
    return block.tobytes()


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "webp", "heic", "avif"])
def test_a_photo_comes_upright(tmp_path, ending, orientation):
    quick = {"avif": {"speed": 10}, "heic": {"enc_params": {"preset": "ultrafast"}}}.get(ending, {})
    path = saved(STORED[orientation], tmp_path / f"a.{ending}", exif=exif(orientation), **quick)
    assert difference(only_frame(path), UPRIGHT) < 10


def test_a_heic_file_with_its_turn_in_exif_alone(tmp_path):
    path = saved(STORED[1], tmp_path / "a.heic", exif=exif(1))
    entry = exif(1)[-16:]
    path.write_bytes(path.read_bytes().replace(entry, exif(8)[-16:]))
    assert difference(only_frame(path), UPRIGHT.transpose(TURN.ROTATE_90)) < 10


def test_a_raw_file_gives_its_preview_upright(tmp_path):
    path = saved(Image.new("I;16", (8, 8)), tmp_path / "a.DNG", format="TIFF")
    with pytest.raises(InputError, match="no preview"):
        only_frame(path)
    preview = saved(STORED[6], io.BytesIO(), format="JPEG").getvalue()
    raw = exiv2.ImageFactory.open(str(path))
    raw.readMetadata()
    raw.exifData()["Exif.Image.Orientation"] = 6
    exiv2.ExifThumb(raw.exifData()).setJpegThumbnail(preview)
    raw.writeMetadata()
    assert difference(only_frame(path), UPRIGHT) < 10


@pytest.mark.parametrize(
    ("mode", "ending"),
    [("L", "jpg"), ("LA", "png"), ("1", "tif"), ("P", "gif"), ("CMYK", "jpg"), ("CMYK", "tif")],
)
def test_other_modes_become_rgb(tmp_path, mode, ending):
    picture = UPRIGHT.convert(mode)
    assert difference(only_frame(saved(picture, tmp_path / f"a.{ending}")), picture.convert("RGB")) < 5


@pytest.mark.parametrize("ending", ["png", "tif"])
def test_sixteen_bits_keep_their_tones(tmp_path, ending):
    grey = ImageOps.autocontrast(UPRIGHT.convert("L"))
    deep = Image.fromarray(np.asarray(grey, np.uint16) * 257)
    assert difference(only_frame(saved(deep, tmp_path / f"a.{ending}")), grey.convert("RGB")) < 1


def test_what_is_transparent_is_white(tmp_path):
    picture = Image.new("RGBA", (20, 20), (0, 0, 0, 0))
    picture.putpixel((0, 0), (200, 0, 0, 255))
    for mode in ("RGBA", "P"):
        frame = only_frame(saved(picture.convert(mode), tmp_path / "a.png"))
        assert (frame.getpixel((0, 0)), frame.getpixel((9, 9))) == ((200, 0, 0), (255, 255, 255))


@pytest.mark.parametrize(
    ("size", "shrunk"), [((800, 400), (100, 50)), ((30, 40), (30, 40)), ((4000, 2), (200, 1))]
)
def test_a_frame_is_only_ever_shrunk(tmp_path, size, shrunk):
    assert only_frame(saved(Image.new("RGB", size), tmp_path / "a.jpg"), 50).size == shrunk


@pytest.mark.parametrize("ending", ["jpg", "png", "webp", "heic", "tif", "mp4", "mkv", "nef"])
@pytest.mark.parametrize("kept", [0, 0.02, 0.7])
def test_a_cut_off_or_empty_file_is_refused(tmp_path, ending, kept):
    path = tmp_path / f"a.{ending}"
    if ending in ("mp4", "mkv"):
        filmed([scene(seed) for seed in range(20)], path)
    else:
        saved(UPRIGHT, path, format="TIFF" if ending == "nef" else None)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    with pytest.raises(InputError, match=r"cut short|empty|not a picture|no preview"):
        frames_of(str(path), 100)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [16_000, 100_000])
def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, side):
    data = bytearray(saved(UPRIGHT, io.BytesIO(), format="PNG").getvalue())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "a.png").write_bytes(data)
    with pytest.raises(InputError, match="more than 250,000,000 pixels"):
        only_frame(tmp_path / "a.png")


def test_a_video_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(frames, "MAX_PIXELS", 1000)
    with pytest.raises(InputError, match="more than 1,000 pixels"):
        only_frame(filmed([UPRIGHT], tmp_path / "a.mp4"))


@pytest.mark.parametrize(("rotation", "orientation"), [(0, 1), (-90, 6), (90, 8), (180, 3)])
def test_a_video_comes_upright_and_a_still_scene_once(tmp_path, rotation, orientation):
    path = filmed([STORED[orientation]] * 20, tmp_path / "a.mov", rotation=rotation)
    assert difference(only_frame(path), UPRIGHT) < 10


@pytest.mark.parametrize("border", [(0, 32), (48, 0)])
def test_black_bars_are_cut_off_but_not_a_night_sky(tmp_path, border):
    path = filmed([ImageOps.expand(UPRIGHT, border)] * 3, tmp_path / "a.mp4")
    assert only_frame(path).size == pytest.approx(UPRIGHT.size, abs=2)
    night = ImageOps.expand(UPRIGHT, (0, 40, 0, 0))
    assert only_frame(filmed([night] * 3, tmp_path / "b.mp4")).size == night.size


@pytest.mark.parametrize("ending", ["mp4", "mkv", "mts", "avi", "flv"])
def test_a_video_of_one_frame(tmp_path, ending):
    assert difference(only_frame(filmed([UPRIGHT], tmp_path / f"a.{ending}")), UPRIGHT) < 10


@pytest.mark.parametrize(("keyframe_every", "each"), [(5, 10), (1000, 10), (1000, 80)])
@pytest.mark.parametrize("ending", ["mp4", "mkv", "mts"])
def test_every_scene_is_found_however_rare_the_keyframes(tmp_path, ending, keyframe_every, each):
    scenes = [scene(seed, (64, 48)) for seed in range(4)]
    shots = [frame for frame in scenes for _ in range(each)]
    frames = frames_of(str(filmed(shots, tmp_path / f"a.{ending}", keyframe_every=keyframe_every)), 100)
    assert [int(np.argmin([difference(frame, one) for one in scenes])) for frame in frames] == [0, 1, 2, 3]


def test_blank_frames_are_passed_over_unless_there_is_nothing_else(tmp_path):
    black = Image.new("RGB", UPRIGHT.size)
    assert difference(only_frame(filmed([black] * 20 + [UPRIGHT] * 20, tmp_path / "a.mp4")), UPRIGHT) < 10
    assert only_frame(filmed([black] * 5, tmp_path / "b.mp4")).size == UPRIGHT.size


class Counter:
    """Describes a file by its first frame's width, and counts the files."""

    def __init__(self, kind="widths", stop_at=None):
        self.widths, self.stop_at = [], stop_at
        self.extractor = Extractor("Measuring", 500, self.extract, kind)

    def extract(self, files):
        widths = [frames[0].width for frames in files]
        if self.stop_at in widths:
            raise KeyboardInterrupt
        self.widths += widths
        return [np.array(width) for width in widths]

    def of(self, *paths):
        return [each and int(each) for each in extracted([p and str(p) for p in paths], self.extractor)]


@pytest.fixture
def wide(tmp_path, monkeypatch):
    """Makes a picture of a given width. The cache starts empty."""
    monkeypatch.setenv("WHEREFROM_CACHE", str(tmp_path / "cache"))
    return lambda width, name=None: saved(Image.new("L", (width, 4)), tmp_path / f"{name or width}.png")


def test_the_cache_goes_by_content(wide, tmp_path):
    counter, first, second = Counter(), wide(10), wide(20)
    assert counter.of(first, second, first) == [10, 20, 10]
    moved, copied = first.rename(tmp_path / "moved.png"), shutil.copy(second, tmp_path / "copy.png")
    assert counter.of(moved, copied, wide(30, name=20)) == [10, 20, 30]
    assert counter.widths == [10, 20, 30]
    for other in (Counter("another kind"), Counter(None), Counter(None)):
        assert other.of(moved) == other.widths == [10]


def test_an_interrupted_run_resumes(wide):
    paths, stopped, resumed = [wide(width) for width in range(1, 101)], Counter(stop_at=50), Counter()
    with pytest.raises(KeyboardInterrupt):
        stopped.of(*paths)
    assert resumed.of(*paths) == list(range(1, 101))
    assert len(stopped.widths) >= 48 and sorted(stopped.widths + resumed.widths) == list(range(1, 101))


def test_unreadable_files_are_named_and_skipped(wide, tmp_path, caplog):
    (tmp_path / "text.jpg").write_text("no picture")
    paths = tmp_path / "text.jpg", None, wide(7), tmp_path / "gone.jpg", tmp_path, "nul\0.jpg"
    assert Counter().of(*paths) == [None, None, 7, None, None, None]
    assert "text.jpg: not a picture" in caplog.text and "gone.jpg: there is no such file" in caplog.text


def test_a_damaged_cache_is_rebuilt(wide, tmp_path):
    path = wide(7)
    Counter().of(path)
    next((tmp_path / "cache").glob("pictures-*")).write_bytes(b"not a database" * 100)
    counter = Counter()
    assert counter.of(path) == counter.of(path) == counter.widths == [7]
