"""Fits one small network by Adam, on cross-entropy."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from wherefrom.core.kernels import Array
from wherefrom.fusion.network import STEP, Network, probability


@dataclass(frozen=True)
class Hyperparameters:
    hidden: tuple[int, ...]
    steps: int
    batch: int = 512
    rate: float = 4e-3
    decay: float = 0.1


@dataclass(frozen=True)
class Examples:
    names: tuple[str, ...]
    inputs: Array  # a row an example
    targets: Array  # from 0 to 1
    weight: Array
    rivals: Array | None = None  # a row a group: the best inputs in it
    group: Array | None = None
    prior: Array | None = None  # logits that the network adds to

    def seen(self, which: Array) -> Array:
        if self.rivals is None or self.group is None:
            return self.inputs.take(which, axis=0)
        return np.hstack([self.inputs.take(which, axis=0), self.rivals.take(self.group[which], axis=0)])


def fit_network(examples: Examples, settings: Hyperparameters, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    # Examples are drawn as often as they weigh, so the time taken does not grow with their number.
    counts = random.multinomial(settings.steps * settings.batch, examples.weight / examples.weight.sum())
    draws = random.permutation(np.repeat(np.arange(len(counts)), counts))
    sample = examples.seen(draws[:50_000])
    mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.2)

    widths = [len(mean), *settings.hidden, examples.targets.shape[1]]
    parameters = np.zeros(sum((wide + 1) * tall for wide, tall in pairwise(widths)), np.float32)
    gradient, momentum, energy, decays = (np.zeros_like(parameters) for _ in range(4))
    layers, slopes = _layers(parameters, widths), _layers(gradient, widths)
    for (weights, _), (decay, _) in zip(layers, _layers(decays, widths), strict=True):
        weights[:] = random.normal(0, np.sqrt(1 / len(weights)), weights.shape)
        decay[:] = settings.decay
    usual = np.clip(examples.targets[draws[:50_000]].mean(axis=0), 1e-3, 1 - 1e-3)
    if examples.prior is None:
        layers[-1][1][:] = np.log(usual / (1 - usual))
    else:
        layers[-1][0][:] /= 10

    for step, batch in enumerate(draws.reshape(settings.steps, settings.batch), start=1):
        seen = [(examples.seen(batch) - mean) / spread]
        for weights, bias in layers[:-1]:
            seen.append(np.maximum(seen[-1] @ weights + bias, 0))
        logits = (
            seen[-1] @ layers[-1][0]
            + layers[-1][1]
            + (0 if examples.prior is None else examples.prior[batch])
        )
        error = (probability(logits) - examples.targets[batch]) / settings.batch
        for depth in reversed(range(len(layers))):
            slopes[depth][0][:], slopes[depth][1][:] = seen[depth].T @ error, error.sum(axis=0)
            if depth:
                error = (error @ layers[depth][0].T) * (seen[depth] > 0)
        momentum += 0.1 * (gradient - momentum) + 1e-20  # never subnormal, which is slow
        energy += 0.01 * (gradient**2 - energy) + 1e-20
        rate = settings.rate * min(step / 100, 1) * (1 - step / settings.steps)
        parameters -= rate * (momentum / (np.sqrt(energy) + 1e-7) + decays * parameters)
        parameters[np.abs(parameters) < 1e-12] = 0

    weights, bias = layers[0]
    weights /= spread[:, None]
    bias -= mean @ weights
    return _packed(examples.names, layers, widths)


def _layers(flat: Array, widths: list[int]) -> list[tuple[Array, Array]]:
    layers, used = [], 0
    for wide, tall in pairwise(widths):
        block = flat[used : used + (wide + 1) * tall].reshape(wide + 1, tall)
        layers.append((block[:-1], block[-1]))
        used += block.size
    return layers


def _packed(names: tuple[str, ...], layers: list[tuple[Array, Array]], widths: list[int]) -> Network:
    padded = [-(-width // STEP) * STEP for width in widths]
    parts = []
    for (weights, bias), (wide, tall) in zip(layers, pairwise(padded), strict=True):
        parts.append(np.pad(weights.T, ((0, tall - len(bias)), (0, wide - len(weights)))).ravel())
        parts.append(np.pad(bias, (0, tall - len(bias))))
    return Network(names, widths[-1], np.array(padded), np.concatenate(parts))
