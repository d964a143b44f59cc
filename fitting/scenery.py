"""Fits how the ingredients of a spot's score are weighed, by the likelihood of the true positions."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from wherefrom import gazetteer
from wherefrom.core.kernels import Array
from wherefrom.fusion.network import Network
from wherefrom.fusion.pixels.features import Ingredients

# A photo that looks like a spot is mostly near it, and otherwise ever more loosely in its part of the world.
_SCALES_KM, _SHARES = (2.0, 15.0, 120.0, 700.0), (0.1, 0.3, 0.4, 0.2)


def fit_scenery(ingredients: Ingredients, vectors: Array, truth: Array, weight: Array) -> Network:
    spots = gazetteer.packaged_only().tables.places.point[ingredients.place]
    squared = np.array([((spots - point) ** 2).sum(axis=1) for point in truth])
    density = sum(
        share / km**2 / (1 + squared / km**2) ** 2 for km, share in zip(_SCALES_KM, _SHARES, strict=True)
    )
    scores = np.array([vectors.astype(np.float32) @ each.T for each in ingredients.vectors.values()])
    scores -= scores.mean(axis=2, keepdims=True)
    numbers, weight = np.array(list(ingredients.numbers.values())), (weight / weight.sum()).astype(np.float32)

    def loss(weights: Array) -> tuple[float, Array]:
        of_scores, of_numbers = np.split(weights.astype(np.float32), [len(scores)])
        chance = softmax(np.tensordot(of_scores, scores, 1) + of_numbers @ numbers, axis=1)
        likelihood = (chance * density).sum(axis=1)
        error = chance * (1 - density / likelihood[:, None]) * weight[:, None]
        slope = np.append(np.tensordot(scores, error, 2), numbers @ error.sum(axis=0))
        return -float(weight @ np.log(likelihood).astype(np.float64)), slope.astype(np.float64)

    names = (*ingredients.vectors, *ingredients.numbers)
    start = np.array([0.7 * (name in ("town", "landmark", "fame")) for name in names])
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60, "ftol": 1e-6}).x
    return Network(names, 1, np.array([len(names), 1]), weights.astype(np.float32))
