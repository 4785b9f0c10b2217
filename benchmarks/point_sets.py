"""Random point sets whose number of clusters is known. Each function takes a seed, and gives the points and that."""

import numpy as np


def _centers(rng, k, dimensions, spreads, apart):
    """Uniform in a box, drawn again until each pair is `apart` times its mean spread from each other."""
    centers = np.empty((0, dimensions))
    half_width = 10.0
    while len(centers) < k:
        center = rng.uniform(-half_width, half_width, dimensions)
        least = apart * (spreads[: len(centers)] + spreads[len(centers)]) / 2
        if (np.linalg.norm(centers - center, axis=1) >= least).all():
            centers = np.vstack([centers, center])
        else:
            half_width *= 1.002  # so that there is always room in the end
    return centers


def _clusters(seed, apart, shape=None, unevenness=1.0, all_dimensions=(2, 2, 3, 4, 5, 8, 16, 50)):
    rng = np.random.default_rng(seed)
    k = int(rng.integers(2, 13))
    dimensions = rng.choice(all_dimensions)
    spreads = rng.uniform(0.5, 1.5) * unevenness ** rng.uniform(-0.5, 0.5, k)
    sizes = (rng.choice([50, 100, 200, 500]) * unevenness ** rng.uniform(-1, 1, k)).astype(int)
    shape = shape or (lambda rng, size: rng.normal(size=size))
    centers = _centers(rng, k, dimensions, spreads, apart)
    parts = [
        center + spread * shape(rng, (size, dimensions))
        for center, spread, size in zip(centers, spreads, sizes, strict=True)
    ]
    return rng.permutation(np.concatenate(parts)), k


def anywhere(seed):
    """As scikit-learn's `make_blobs` places them, so some lie on top of each other."""
    return _clusters(seed, apart=0)


def blobs(seed):
    """Round and alike, with centres at least three standard deviations apart."""
    return _clusters(seed, apart=3)


def touching(seed):
    """The same in the plane, where most sets have clusters that touch."""
    return _clusters(seed, apart=3, all_dimensions=[2])


def uneven(seed):
    """Spreads differ by up to 2.5 times, and sizes by up to 6."""
    return _clusters(seed, apart=4, unevenness=2.5)


def stretched(seed):
    """Ellipsoids up to three times as long as wide."""

    def ellipsoid(rng, size):
        turn = np.linalg.qr(rng.normal(size=(size[1], size[1])))[0]
        return rng.normal(size=size) * rng.uniform(1 / 3, 1, size[1]) @ turn

    return _clusters(seed, 4, ellipsoid)


def not_gaussian(seed):
    """Cubes, heavy tails, or skewed."""
    shapes = [
        lambda rng, size: rng.uniform(-1.7, 1.7, size),
        lambda rng, size: rng.standard_t(5, size) * 0.77,
        lambda rng, size: rng.gamma(4, 0.5, size) - 2,
    ]
    return _clusters(seed, 5, shapes[seed % 3])


def noise(seed):
    """One cloud: even, even in a ball, Gaussian, skewed, or whole numbers; half of them stretched."""
    rng = np.random.default_rng(seed)
    size = (rng.choice([100, 300, 1000, 3000]), rng.choice([1, 2, 2, 3, 5, 10, 30]))
    normal = rng.normal(size=size)
    radii = rng.random((size[0], 1)) ** (1 / size[1])
    clouds = [
        rng.random(size),
        normal / np.linalg.norm(normal, axis=1, keepdims=True) * radii,
        normal,
        np.exp(0.6 * normal),
        rng.integers(1, 8, size).astype(float),
    ]
    return clouds[seed % 5] * (rng.uniform(1, 4, size[1]) if seed % 2 else 1), 1


FAMILIES = (blobs, touching, uneven, stretched, not_gaussian, anywhere, noise)
