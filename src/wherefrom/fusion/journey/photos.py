"""All that is known of some owners' photos: those being placed, those given, those in a model, and tracks."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom.core.grid import cells_of
from wherefrom.core.hashing import mixed, text_keys
from wherefrom.core.kernels import Array, first_of_each
from wherefrom.core.sphere import points_km, positions
from wherefrom.errors import InputError
from wherefrom.fusion.candidates import RANKED_RADII_KM, SHORTLIST
from wherefrom.fusion.journey.beliefs import DISCS, DISCS_KM, Clues, text_weights
from wherefrom.fusion.network import probability
from wherefrom.fusion.reasons import Why
from wherefrom.fusion.stage import Answers, Context
from wherefrom.fusion.store.history import (
    HALF,
    NO_TIME,
    NO_ZONE,
    NOBODY,
    History,
    clock_columns,
    device_hashes,
    owners_of,
)
from wherefrom.gazetteer.area import km_from
from wherefrom.items import CIRCLE
from wherefrom.items.capture_times import IS_VIDEO, capture_times, device_names

HOUR, DAY = 3600, 86_400
UNPLACED, GEOTAGGED, TRACKED = range(3)
IN_TURN = 2  # a bit of a clue's key
_SURE = 0.85  # the chance of being within 500 km

_MOST_ON_A_TRACK = 50  # owners
_TRACK_STEP = 5  # seconds
_TRACK_DEVICES = 1 << 24  # beyond any camera's hash
_FAINTEST_CLUE = 0.15
_SAME_PLACE_KM = 30
_SAME_CLUE_LEVEL = 3  # about 3 km
# Odds in a list such as `Rome, Florence, Venice`: of the place whose turn it is, and of one named again.
_IN_ITS_TURN, _NAMED_AGAIN = 6.0, 1000.0
_LISTED_SHARES = (0.7, 0.17, 0.1)  # within a listed place, and in the next two discs
_NAMED_AGAIN_SHARES = (0.9, 0.08, 0.015)
# Phones set their own clocks and zones. These do not.
_CAMERA_MAKERS = (
    r"(?i)canon|nikon|sony (?:ilce|dsc|nex|slt|zv)|fuji|olympus|om digital|panasonic|leica|pentax|ricoh"
    r"|gopro|dji|hasselblad|sigma|kodak|casio|minolta|insta360"
)


class Photos(NamedTuple):
    """Those being placed come first."""

    owner: Array
    kind: Array
    taken: Array  # seconds by the clock on the wall, or NO_TIME
    zone: Array  # minutes, or NO_ZONE
    slack: Array  # seconds that `taken` may be out, as when it is just a date
    uploaded: Array
    device: Array
    person: Array  # who carries the device, if the user has said; or 0
    folder: Array  # a hash, or 0
    is_camera: Array  # whose clock is set by hand
    is_utc: Array  # whatever the local zone was
    clock_is_set: Array  # by the user
    point: Array
    circle_km: Array  # of a position that the user chose

    @classmethod
    def of(cls, context: Context, previous: Answers) -> "Photos":
        given = context.owners_given
        items = context.items_and_given
        point = np.concatenate([previous.point[:, 0], points_km(given["latitude"], given["longitude"])])
        circle_km = np.zeros(items.height)
        if CIRCLE in given.columns:
            circle_km[context.items.height :] = given[CIRCLE].fill_null(0)
        own = _of_items(items, context, point, circle_km)
        owners = np.unique(own.owner[: context.items.height])
        owners = owners[owners != NOBODY]
        parts = [own, *(_of_history(each.history, owners, items, context) for each in context.term_models)]
        if context.tracks is not None:
            if len(owners) > _MOST_ON_A_TRACK:
                raise InputError(
                    f"A track applies to every owner in the input, so there can be "
                    f"{_MOST_ON_A_TRACK} at most."
                )
            tracked = _of_tracks(context.tracks, context.carriers)
            parts += [tracked._replace(owner=np.full(len(tracked.owner), owner)) for owner in owners]
        photos = cls(*(np.concatenate(column) for column in zip(*parts, strict=True)))
        # Each row with no owner is its own. Owners are then numbered from 0.
        alone = np.where(photos.owner == NOBODY, -1 - np.arange(len(photos.owner)), photos.owner)
        return _with_dates_widened(photos._replace(owner=np.unique(alone, return_inverse=True)[1]))

    @classmethod
    def filled(cls, size: int, **columns: Array | int) -> "Photos":
        blank = {
            **{name: np.zeros(size, np.int64) for name in ("owner", "slack", "device", "person", "folder")},
            **{name: np.zeros(size, bool) for name in ("is_camera", "is_utc", "clock_is_set")},
            **{name: np.full(size, NO_TIME) for name in ("taken", "uploaded")},
            "kind": np.full(size, GEOTAGGED, np.int8),
            "zone": np.full(size, NO_ZONE),
            "point": np.zeros((size, 3), np.float32),
            "circle_km": np.zeros(size, np.float32),
        }
        for name, values in columns.items():
            blank[name][:] = values
        return cls(**blank)

    @property
    def moment(self) -> Array:
        """For counting days and months: when each was taken, or else uploaded."""
        return np.where(self.taken == NO_TIME, self.uploaded, self.taken)


def _of_items(items: pl.DataFrame, context: Context, point: Array, circle_km: Array) -> Photos:
    times = capture_times(items, scanners=context.scanners)
    taken, uploaded, zone, device = clock_columns(items.with_columns(times["taken", "utc_offset"]))
    names = (
        device_names(items)
        if context.clock_offsets or context.carriers
        else items["camera"].clear(items.height)
    )
    shift, is_set = _by_name(names, context.clock_offsets)
    folder = items.select(pl.col("folder").str.extract(r"^(.*)/")).to_series()
    cameras = items["camera"].drop_nulls().unique()
    return Photos.filled(
        items.height,
        owner=owners_of(items),
        kind=np.where(np.arange(items.height) < context.items.height, UNPLACED, GEOTAGGED),
        taken=taken + shift * (taken != NO_TIME),
        zone=zone,
        slack=times["slack_seconds"].fill_null(0).to_numpy(),
        uploaded=uploaded,
        device=device,
        person=_by_name(names, _numbered(context.carriers))[0],
        folder=text_keys(folder).view(np.int64) * folder.is_not_null().to_numpy(),
        is_camera=np.isin(device, device_hashes(cameras.filter(cameras.str.contains(_CAMERA_MAKERS)))),
        is_utc=(zone == 0) & items.select(IS_VIDEO.fill_null(True)).to_series().to_numpy(),
        clock_is_set=is_set,
        point=point,
        circle_km=circle_km,
    )


def _of_history(history: History, owners: Array, items: pl.DataFrame, context: Context) -> Photos:
    """A model keeps only a hash of each camera, so options reach only those that the items name."""
    seen = history.of_owners(owners)
    taken, uploaded, zone, device = seen.clock_columns
    photos = Photos.filled(
        len(taken), owner=seen.owner_cell >> HALF, taken=taken, uploaded=uploaded, zone=zone,
        is_utc=zone == 0, device=device, point=seen.point,
    )  # fmt: skip
    cameras = items["camera"].drop_nulls().unique()
    options = *_by_name(cameras, context.clock_offsets), _by_name(cameras, _numbered(context.carriers))[0]
    for hashed, shift, is_set, person in zip(device_hashes(cameras), *options, strict=True):
        if is_set or person:
            its = device == hashed
            photos.taken[its & (taken != NO_TIME)] += shift
            photos.clock_is_set[its], photos.person[its] = is_set, person
    return photos


def _of_tracks(tracks: pl.DataFrame, carriers: Mapping[str, str]) -> Photos:
    """Tracks that overlap in time are different devices. The others are one."""
    if "track" not in tracks.columns:
        tracks = tracks.with_columns(track=pl.lit(""))
    tracks = tracks.select("taken", "latitude", "longitude", pl.col("track").cast(pl.String).fill_null(""))
    tracks = tracks.drop_nulls().with_columns(pl.col("taken").dt.epoch("s")).sort(pl.all())
    spans = (
        tracks.group_by("track")
        .agg(start=pl.col("taken").min(), end=pl.col("taken").max())
        .sort("start", "track")
    )
    people = _by_name(spans["track"], _numbered(carriers))[0].tolist()
    ends: list[tuple[int, int]] = []
    devices = []
    for (_, start, end), person in zip(spans.iter_rows(), people, strict=True):
        free = next((at for at, last in enumerate(ends) if last[0] < start and last[1] == person), len(ends))
        ends[free : free + 1] = [(end, person)]
        devices.append(free)
    device, person = (
        tracks["track"].replace_strict(spans["track"], each).to_numpy() for each in (devices, people)
    )
    kept = first_of_each(tracks["taken"].to_numpy() // _TRACK_STEP * (len(ends) + 1) + device)
    tracks = tracks[kept]
    return Photos.filled(
        len(kept), kind=TRACKED, taken=tracks["taken"].to_numpy(), zone=0, is_utc=True, clock_is_set=True,
        device=_TRACK_DEVICES + device[kept], person=person[kept],
        point=points_km(tracks["latitude"], tracks["longitude"]),
    )  # fmt: skip


def _numbered(carriers: Mapping[str, str]) -> dict[str, int]:
    people = sorted({person.casefold() for person in carriers.values()})
    return {device: 1 + people.index(person.casefold()) for device, person in carriers.items()}


def _by_name(names: pl.Series, values: Mapping[str, int]) -> tuple[Array, Array]:
    """For each name, the value of the last key that it contains in any case; and whether there is one."""
    found, is_found = np.zeros(len(names), np.int64), np.zeros(len(names), bool)
    for part, value in values.items():
        its = names.str.to_lowercase().str.contains(part.lower(), literal=True).fill_null(False).to_numpy()
        found[its], is_found[its] = value, True
    return found, is_found


def _with_dates_widened(photos: Photos) -> Photos:
    """Midnight is a bare date. Where nearly all of an owner's dates are firsts, they are bare months."""
    is_date = (
        (photos.taken != NO_TIME) & (photos.taken % DAY == 0) & (photos.slack == 0) & (photos.kind != TRACKED)
    )
    day = photos.taken[is_date].astype("datetime64[s]")
    is_first, owner = day == day.astype("datetime64[M]"), photos.owner[is_date]
    distinct = first_of_each(owner << 32 | photos.taken[is_date] // DAY & 0xFFFFFFFF)
    firsts, dates = (
        np.bincount(owner[distinct], each, len(photos.owner)) for each in (is_first[distinct], None)
    )
    half = np.where(is_first & (firsts > 0.7 * dates + 0.5)[owner], 15 * DAY, DAY // 2)
    photos.taken[is_date] += half
    photos.slack[is_date] = half
    return photos


def clues_of(photos: Photos, previous: Answers, context: Context) -> tuple[Clues, Array, Array]:
    """And the place of each slot, and which photos have a clue."""
    count, size = len(previous.point), len(photos.owner)
    point, weights = (
        np.zeros((size, SHORTLIST, 3), np.float32),
        np.zeros((size, SHORTLIST, DISCS), np.float32),
    )
    point[:, 0], point[:count], key = photos.point, previous.point[:, :SHORTLIST], np.zeros(size, np.int64)
    weights[np.arange(count, size), 0, np.searchsorted(DISCS_KM[:-1], 0.8 * photos.circle_km[count:])] = 1

    chance = probability(previous.logits[:, 0, RANKED_RADII_KM.index(500.0)])
    has_reason = previous.reasons.kind[:, 0] != Why.GUESS
    told = np.flatnonzero(previous.is_answered | (has_reason & (chance > _FAINTEST_CLUE)))
    for some in np.array_split(told, 1 + len(told) // 20_000):
        weights[some] = text_weights(point[some], previous.logits[some, :SHORTLIST])
    place, cell = previous.place[told, 0], cells_of(*positions(point[told, 0])) >> 2 * _SAME_CLUE_LEVEL
    key[told] = np.where(place >= 0, place + 1, cell + (1 << 32)) << 3 | (chance[told] > _SURE)
    clues, places = Clues(point, weights, key), np.full((size, SHORTLIST), -1, np.int32)
    places[:count] = previous.place[:, :SHORTLIST]
    _take_in_turn(clues, places, photos, previous.listed, context)
    has_clue = (key != 0) | (photos.kind != UNPLACED)
    return (
        clues,
        places,
        has_clue if context.area is None else has_clue & context.area.holds_points(point[:, 0]),
    )


def _take_in_turn(clues: Clues, places: Array, photos: Photos, listed: Array, context: Context) -> None:
    """A list of places that several days in one folder share names them in their order."""
    listed, again, known = listed[:, :-1], listed[:, -1], context.gazetteer.tables.places
    row = np.flatnonzero((listed[:, 1] >= 0) & (photos.taken[: len(listed)] != NO_TIME))
    if not len(row := row[photos.folder[row] != 0]):
        return
    folder, day = hashed(photos.owner[row], photos.folder[row]), (photos.taken[row] - 4 * HOUR) // DAY
    is_mode = pl.col("list") == pl.col("list").mode().min()
    days = pl.DataFrame({"row": row, "folder": folder, "day": day, "list": hashed(*listed[row].T)}).select(
        nth=pl.col("day").rank("dense").over("folder"),
        days=pl.col("day").n_unique().over("folder"),
        example=pl.col("row").filter(is_mode).first().over("folder"),
        sharing=is_mode.sum().over("folder"),
    )
    shared = listed[days["example"].to_numpy()]
    everyone = np.sort(hashed(photos.owner, photos.folder)[: len(listed)])
    in_folder = np.searchsorted(everyone, folder, "right") - np.searchsorted(everyone, folder)
    kept = (days["days"].to_numpy() > 1) & (2 * days["sharing"].to_numpy() > in_folder)
    kept &= sum(_is_listed(each, shared, known.point).any(axis=1) for each in listed[row].T) > 1
    turn = (((days["nth"] - 0.5) / days["days"]).to_numpy() * (shared >= 0).sum(axis=1)).astype(np.int64)
    row, folder, shared, turn = row[kept], folder[kept], shared[kept], turn[kept]
    # A photo whose own words name one of them again is of that one.
    is_again = _is_listed(again[row], shared, known.point)
    is_usual = is_again.sum(axis=1) == 0
    turn = np.where(is_usual, turn, is_again.argmax(axis=1))
    # The place whose turn it is, and the nearest others in the list.
    distance = np.where(shared >= 0, np.abs(np.arange(shared.shape[1]) - turn[:, None]), np.inf)
    place = np.take_along_axis(shared, np.argsort(distance, axis=1, kind="stable")[:, :SHORTLIST], axis=1)
    odds = (place >= 0) * np.where(
        np.arange(SHORTLIST), 1, np.where(is_usual, _IN_ITS_TURN, _NAMED_AGAIN)[:, None]
    )
    disc = np.searchsorted(DISCS_KM, known.extent_km[place]).clip(max=DISCS - 4)
    weights = np.zeros((len(row), SHORTLIST, DISCS))
    shares = np.where(is_usual[:, None], _LISTED_SHARES, _NAMED_AGAIN_SHARES)
    for wider, share in enumerate(shares.T[..., None]):
        np.put_along_axis(
            weights, disc[..., None] + wider, (share * odds / odds.sum(axis=1, keepdims=True))[..., None], -1
        )
    weights[:, 0, -1] = 1 - shares.sum(axis=1)
    clues.point[row], clues.weights[row], places[row] = known.point[place], weights, place
    clues.key[row] = (
        np.where(is_usual, (folder >> 20).astype(np.int64) << 3, place[:, 0] + 1 << 3 | 1) | IN_TURN
    )


def _is_listed(place: Array, lists: Array, point: Array) -> Array:
    """By distance, because one row may read a name as the town and another as its district."""
    km = km_from(point[lists], point[place, None])
    return np.asarray((km < _SAME_PLACE_KM) & (lists >= 0) & (place >= 0)[:, None])


def hashed(*parts: Array) -> Array:
    key = np.zeros(len(parts[0]), np.uint64)
    for part in parts:
        key = mixed(key + part.astype(np.uint64))
    return key


def identities(photos: Photos, clues: Clues) -> Array:
    """Ties are broken by what a photo is, never by its row, so that the order of rows does not matter."""
    bits = np.ascontiguousarray(photos.point).view(np.uint32)
    weight = np.rint(clues.weights[:, 0, -1] * 1000)
    return hashed(photos.taken, photos.uploaded, clues.key, weight, *bits.T)
