"""From the errors at each scale to one score, by the published weights of SSIMULACRA 2.1."""

import numpy as np

SCALES = 6
CHANNELS = 3
NORMS = 2  # the mean, then the 4-norm, which the worst places dominate
ERRORS = 3  # structure that differs, edges that were added, detail that was lost

# A row for each scale of each channel, finest first. It holds the weights of the three errors under each norm.
_WEIGHTS = np.array(
    [
        # X: red against green
        [[0, 0.0007376607, 0], [0, 0.0007793482, 0]],
        [[0, 0.0004371156, 0], [1.104173, 0.0006628483, 0.0001523163]],
        [[0, 0.001640644, 0], [1.842246, 11.44117, 0]],
        [[0.0007989109, 0.0001768164, 0], [1.878759, 10.94907, 0]],
        [[0.0007289347, 0.9677937, 0], [0.0001400342, 0.9981767, 0.0003194976]],
        [[0.0004550992, 0, 0], [0.001364877, 0, 0]],
        # Y: lightness
        [[0, 0, 0], [7.46689, 0, 17.44583]],
        [[0.0006235602, 0, 0], [6.683678, 0.0003772441, 1.02789]],
        [[225.2052, 0, 0], [19.21324, 0.001140152, 0.001237756]],
        [[176.3932, 0, 0], [24.43301, 0.285208, 0.0004485437]],
        [[0, 0, 0], [34.77906, 44.83563, 0]],
        [[0, 0, 0], [0, 0, 0]],
        # B: blue against yellow
        [[0, 0.0008680557, 0], [0, 0, 0]],
        [[0, 0.0005313192, 0], [0.0001653381, 0, 0]],
        [[0, 0, 0], [0.0004179172, 0.001729083, 0]],
        [[0.002082701, 0, 0], [8.826983, 23.19243, 0]],
        [[95.10805, 0.9863978, 0.9834383], [0.001228641, 171.2667, 0.9807859]],
        [[0, 0, 0], [0.0005130065, 0, 0.0001085406]],
    ]
)
# A plane whose weights are all below this moves the score by a few hundredths at most. Leaving out the colour
# planes of the finest scales more than halves the work.
_NEGLIGIBLE = 0.002


def weights(scales: int) -> np.ndarray:
    """Shaped (scales, channels, norms, errors).

    A small picture has fewer than six scales. The published score then takes the rows in the order that they come,
    so that they fall on other channels, and so must we.
    """
    by_channel = _WEIGHTS[: CHANNELS * scales].reshape(CHANNELS, scales, NORMS, ERRORS)
    return by_channel.swapaxes(0, 1)


def channels_that_count(scales: int) -> list[list[int]]:
    """For each scale, the channels that are worth comparing."""
    heaviest = weights(scales).max(axis=(2, 3))
    return [np.flatnonzero(row > _NEGLIGIBLE).tolist() for row in heaviest]


def pooled(means: np.ndarray) -> float:
    """The score, from the means of each error and of its fourth power, shaped like `weights`."""
    norms = means.copy()
    norms[:, :, 1] **= 0.25
    error = 0.9562382616834844 * float((weights(len(means)) * norms).sum())
    error = 2.326765642916932 * error - 0.020884521182843837 * error**2 + 6.248496625763138e-05 * error**3
    return 100.0 - 10.0 * error**0.6276336467831387
