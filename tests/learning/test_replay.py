"""A short run of the replay, on people that neither the tuning nor the docs used."""

from statistics import fmean

from tests.learning.replay import Person, at_random, compare, honest, replay

SEEDS = range(5000, 5006)


def test_sparse_noisy_feedback_lowers_the_cost_of_equal_quality():
    results = [compare(Person(seed), react=honest) for seed in SEEDS]
    assert fmean(result.rated for result in results) < 12
    assert fmean(result.cost_at_equal_quality for result in results) < -1


def test_random_feedback_does_no_harm():
    for seed, overkill_share in zip(SEEDS, (0.5, 0.8, 0.2) * 2, strict=True):
        person = Person(seed)
        learned, frozen = replay(person, at_random(overkill_share)), replay(person)
        assert learned.quality > frozen.quality - 0.01
        assert learned.cost < frozen.cost * 1.03
