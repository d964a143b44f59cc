"""Small feed-forward networks over named features. Fitting them is not part of the package."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from wherefrom.core.kernels import Array, groups_of, inlined, kernel
from wherefrom.errors import ModelError

Features: TypeAlias = dict[str, Array]

WEIGHTS_FILE = Path(__file__).parents[1] / "data" / "weights.npz"
STEP = 4  # every layer's width is padded to a multiple of this
_BLOCK = 64  # samples at a time. Always a whole block, so that a result never depends on its batch.


def feature(features: Features, name: str, absent: tuple[str, ...], zeros: Array) -> Array:
    """Zeros if its name starts with that of an `absent` source. Any other gap would spoil answers unseen."""
    if name in features:
        return features[name]
    if name.startswith(absent):
        return zeros
    raise ModelError(f"The weights expect the feature {name}, which was not computed. Refit them.")


def stacked(features: Features, names: tuple[str, ...], absent: tuple[str, ...] = ()) -> Array:
    """A row a feature, a column a sample."""
    table = np.empty((len(names), len(next(iter(features.values())))), np.float32)
    zeros = np.zeros(1, np.float32)
    for row, name in enumerate(names):
        table[row] = feature(features, name, absent, zeros)
    return table


@kernel
def best_among(samples: Array, first: Array) -> Array:
    """Each feature's highest value in each group of samples."""
    best = np.empty((len(samples), len(first) - 1), np.float32)
    for feature in range(len(samples)):
        values = samples[feature]
        for group in range(len(first) - 1):
            highest = np.float32(0)
            for at in range(first[group], first[group + 1]):
                highest = max(highest, values[np.uint64(at)])
            best[feature, group] = highest
    return best


def probability(logit: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logit / 2))


@dataclass(frozen=True)
class Network:
    inputs: tuple[str, ...]
    outputs: int
    widths: Array  # padded, the input's first
    parameters: Array  # for each layer, its weights (a row an output) and then its biases

    def __call__(
        self, features: Features, rivals: Array | None = None, absent: tuple[str, ...] = ()
    ) -> Array:
        """Logits: a row an output, a column a sample.

        `rivals` are the offsets of groups of samples. Each then also sees the best values of its group.
        """
        samples = stacked(features, self.inputs, absent)
        if rivals is None:
            return _forward(
                samples, samples[:0], np.zeros(0, np.int64), self.widths, self.parameters, self.outputs
            )
        # What the first layer makes of a group's best values is the same for all its members.
        of_group, of_member = self._halves
        shared = of_group(dict(zip(self.inputs, best_among(samples, rivals), strict=True)))
        return _forward(
            samples, shared, groups_of(rivals), of_member.widths, of_member.parameters, self.outputs
        )

    @cached_property
    def _halves(self) -> tuple["Network", "Network"]:
        (wide, tall), count = self.widths[:2], len(self.inputs)
        weights, rest = self.parameters[: wide * tall].reshape(tall, wide), self.parameters[wide * tall :]
        member, group = (
            np.pad(weights[:, at : at + count], ((0, 0), (0, -count % STEP))) for at in (0, count)
        )
        widths = np.array([member.shape[1], *self.widths[1:]])
        return (
            Network(self.inputs, int(tall), widths[:2], np.append(group, np.zeros(tall, np.float32))),
            Network(self.inputs, self.outputs, widths, np.append(member, rest)),
        )


def read_networks(file: Path = WEIGHTS_FILE) -> dict[str, Network]:
    with np.load(file) as saved:
        return {
            name: Network(
                tuple(saved[f"{name}.inputs"].tolist()),
                int(saved[f"{name}.outputs"]),
                saved[f"{name}.widths"],
                saved[f"{name}.parameters"],
            )
            for name in {key.partition(".")[0] for key in saved}
        }


shipped_networks = cache(read_networks)


def write_networks(networks: Mapping[str, Network], file: Path) -> None:
    parts = {f"{name}.{part}": value for name, net in networks.items() for part, value in asdict(net).items()}
    np.savez(file, **parts)


@kernel
def _forward(
    samples: Array, shared: Array, group: Array, widths: Array, parameters: Array, outputs: int
) -> Array:
    widest = 0
    for width in widths:
        widest = max(widest, width)
    logits = np.empty((outputs, samples.shape[1]), np.float32)
    below, above = np.zeros(widest * _BLOCK, np.float32), np.zeros(widest * _BLOCK, np.float32)
    for start in range(0, samples.shape[1], _BLOCK):
        size = min(_BLOCK, samples.shape[1] - start)
        for feature in range(len(samples)):
            given = samples[feature, start:]
            for at in range(size):
                below[np.uint64(feature * _BLOCK + at)] = given[np.uint64(at)]
        for at in range(len(samples) * _BLOCK, widths[0] * _BLOCK):
            below[at] = 0
        used = 0
        for layer in range(len(widths) - 1):
            wide, tall = widths[layer], widths[layer + 1]
            _layer(below, above, parameters[used:], wide, tall)
            for unit in range(0 if layer else len(shared)):
                for at in range(size):
                    above[np.uint64(unit * _BLOCK + at)] += shared[
                        unit, np.uint64(group[np.uint64(start + at)])
                    ]
            for at in range(tall * _BLOCK if layer < len(widths) - 2 else 0):
                above[at] = max(above[at], np.float32(0))
            below, above, used = above, below, used + (wide + 1) * tall
        for output in range(outputs):
            for at in range(size):
                logits[output, start + at] = below[output * _BLOCK + at]
    return logits


@kernel
def _layer(below: Array, above: Array, parameters: Array, wide: int, tall: int) -> None:
    """Four inputs by four outputs at a time, which keeps the vector units busy."""
    for out in range(0, tall, STEP):
        sums = above[out * _BLOCK : (out + STEP) * _BLOCK]
        for row in range(STEP):
            for at in range(_BLOCK):
                sums[row * _BLOCK + at] = parameters[np.uint64(wide * tall + out + row)]
        for into in range(0, wide, STEP):
            a = _four(parameters, out * wide + into)
            b = _four(parameters, (out + 1) * wide + into)
            c = _four(parameters, (out + 2) * wide + into)
            d = _four(parameters, (out + 3) * wide + into)
            for at in range(_BLOCK):
                x = _four(below, into * _BLOCK + at, _BLOCK)
                sums[at] += _dot(a, x)
                sums[_BLOCK + at] += _dot(b, x)
                sums[2 * _BLOCK + at] += _dot(c, x)
                sums[3 * _BLOCK + at] += _dot(d, x)


@inlined
def _four(values: Array, at: int, step: int = 1) -> tuple[float, ...]:
    # Unsigned, because a check for negative indexes would keep the loop from being vectorised.
    return (
        values[np.uint64(at)],
        values[np.uint64(at + step)],
        values[np.uint64(at + 2 * step)],
        values[np.uint64(at + 3 * step)],
    )


@inlined
def _dot(a: tuple[float, ...], b: tuple[float, ...]) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]
