"""The search, on made-up dials."""

import numpy as np
import pytest

from kmeans_studio.jobs import finish
from kmeans_studio.pipeline.dials import Dial, Target, Trial, turn


def dial_of(ratings, sizes, tried):
    def attempt(step):
        tried.append(step)
        yield from ()
        return Trial(step, ratings[step], lambda: sizes[step])

    return Dial("Trying", attempt, last_step=len(ratings) - 1, usual_step=len(ratings) // 2)


@pytest.mark.parametrize("seed", range(30))
def test_it_finds_the_boundary_of_any_rising_dial_in_few_trials(seed):
    rng = np.random.default_rng(seed)
    steps = int(rng.integers(1, 300))
    # Plateaus and cliffs, as well as smooth slopes.
    rises = np.cumsum(rng.exponential(size=steps) ** rng.uniform(0, 6) + 1e-6)
    ratings = (100 * rises / rises[-1]).tolist()
    sizes = (100 * 1000 ** (rises / rises[-1])).tolist()
    quality = rng.uniform(0, 100)
    limit = rng.uniform(sizes[0], 120_000)

    for target, wanted in (
        (Target(quality), min(step for step in range(steps) if ratings[step] >= quality)),
        (Target(None, limit), max(step for step in range(steps) if sizes[step] <= limit)),
    ):
        tried = []
        outcome = finish(turn(dial_of(ratings, sizes, tried), target, tolerance=0))
        assert outcome.met
        assert outcome.trial.product == wanted
        assert len(set(tried)) == len(tried) <= 18


def test_a_target_out_of_reach_gives_the_nearest_miss():
    dial = dial_of([10, 20, 30, 40], [100, 200, 300, 400], [])
    for target, nearest in ((Target(50), 3), (Target(None, 99), 0)):
        outcome = finish(turn(dial, target, tolerance=1))
        assert not outcome.met
        assert outcome.step == nearest


def test_among_very_poor_results_a_size_goal_goes_by_the_dial():
    dial = dial_of([-64, -66, -69, -70, -65], [100, 140, 190, 250, 330], [])
    assert finish(turn(dial, Target(None, 260), tolerance=0, start=0)).step == 3
