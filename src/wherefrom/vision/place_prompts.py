"""The most photographed places, and some everyday subjects, as an image-text network's text vectors."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from wherefrom import gazetteer
from wherefrom.core.hashing import keys_between
from wherefrom.core.kernels import Array
from wherefrom.gazetteer.index import Texts
from wherefrom.gazetteer.schema import Kind
from wherefrom.progress import progress
from wherefrom.storage.cache import cached_folder
from wherefrom.vision.networks import NetworkFiles

SHIPPED_FILE = Path(__file__).parents[1] / "data" / "gallery.npz"

# For each kind: how many, and the phrase.
_CHOSEN = {
    Kind.TOWN: (2500, "a photo taken in {}"),
    Kind.LANDMARK: (4500, "a photo of {}"),
    Kind.REGION: (700, "a travel photo from {}."),
    Kind.COUNTRY: (250, "a travel photo from {}."),
}
# Without these, every cat would be put at whichever place is best known for cats.
_SUBJECTS = (
    "a cat, a kitten, a dog, a puppy, a pet, a horse, a cow, a sheep, a bird, a duck, a squirrel, an insect, "
    "a butterfly, a fish, an animal at the zoo, a flower, a leaf, a tree, a mushroom, grass, a garden, "
    "a forest, a field, a river, a lake, a waterfall, a beach, the sea, mountains, snow, clouds, a sunset, "
    "the moon, the night sky, a rainbow, fireworks, a fire, a baby, a child, a man, a woman, a couple, "
    "a selfie, a family, a group of friends, a party, a wedding, a birthday cake, a christmas tree, a crowd, "
    "a concert, a band on stage, a conference talk, a football match, a runner, a cyclist, a swimming pool, "
    "a meal, a dessert, a drink, fruit, a restaurant, a kitchen, a living room, a bedroom, a hotel room, "
    "an office, a classroom, a shop, a house, a street, a road, a car, a motorcycle, a bus, a train, a boat, "
    "an aeroplane, a computer, a phone, a toy, a book, clothes, furniture, tools, a painting, a drawing, "
    "a statue, graffiti, a sign, a document, a receipt, a screenshot, a logo, a wall, a texture, "
    "a blurry light, darkness, a blank page"
)
_AT_ONCE = 128


class PlacePrompts(NamedTuple):
    place: Array  # in the gazetteer
    vectors: Array  # one for each place
    subjects: Array


@cache
def place_prompts_of(network: NetworkFiles) -> PlacePrompts:
    """The default network's ships. Another's is computed once."""
    with np.load(SHIPPED_FILE) as shipped:
        if shipped["network"] == network.identity:
            return _read(SHIPPED_FILE)
    recipe = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]
    folder = cached_folder(
        f"gallery-{network.identity}-{recipe}",
        lambda draft: write_place_prompts(network, draft / "gallery.npz"),
    )
    return _read(folder / "gallery.npz")


def write_place_prompts(network: NetworkFiles, file: Path) -> None:
    from wherefrom.vision.siglip import PhraseEncoder

    known = gazetteer.packaged_only()
    places, ids = known.tables.places, []
    phrases: list[str] = []
    for kind, (count, phrase) in _CHOSEN.items():
        of_kind = np.flatnonzero(places.kind == kind)
        chosen = of_kind[np.argsort(-places.fame[of_kind], kind="stable")[:count]]
        ids += known.labels["place_id"].strings(chosen).tolist()
        phrases += map(phrase.format, known.labels["estimated_place"].strings(chosen))
    phrases += [f"a photo of {subject}" for subject in _SUBJECTS.split(", ")]
    encoder, parts = PhraseEncoder(network), []
    with progress("Describing places to the network (once)", len(phrases), announce=True) as advance:
        for start in range(0, len(phrases), _AT_ONCE):
            parts.append(encoder.vectors(phrases[start : start + _AT_ONCE]))
            advance(len(parts[-1]))
    vectors = np.concatenate(parts)
    centre = vectors.mean(axis=0)
    step = np.abs(vectors - centre).max(axis=0) / 127 + 1e-12
    steps = np.round((vectors - centre) / step).astype(np.int8)
    np.savez_compressed(file, network=network.identity, ids=ids, centre=centre, step=step, steps=steps)


def _read(file: Path) -> PlacePrompts:
    """Places are kept by id, since data packages change their numbers. One that is gone is dropped."""
    with np.load(file) as saved:
        ids, vectors = saved["ids"], saved["centre"] + saved["step"] * saved["steps"]
    known = keys_between(*gazetteer.packaged_only().labels["place_id"])
    wanted = keys_between(*Texts.of(pl.Series(ids)))
    _, row, place = np.intersect1d(wanted, known, return_indices=True)
    order = np.argsort(place)
    return PlacePrompts(place[order], vectors[row[order]], vectors[len(ids) :])
