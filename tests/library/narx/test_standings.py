import numpy as np
import pytest

from modeshift.narx.candidates import Network, Tier
from modeshift.narx.standings import Entry, finalists
from modeshift.narx.training import Fit
from tests.library.known import first_order, white

SLOW, WHITE = np.sin(np.arange(1000) / 100), white(1000)


@pytest.mark.parametrize(
    ("errors", "network_share", "bold", "winner"),
    [
        (SLOW, 0.97, False, Tier.LINEAR),
        (SLOW, 0.8, False, Tier.NETWORK),
        (SLOW, 0.97, True, Tier.NETWORK),
        (SLOW, 1.03, True, Tier.LINEAR),
        (WHITE, 0.97, True, Tier.LINEAR),
    ],
)
def test_which_tier_wins_a_close_race(errors, network_share, bold, winner):
    entries = [Entry(Network({"u": [1], "y": [1]}, units)) for units in (0, 6)]
    for entry, share in zip(entries, (1, network_share), strict=True):
        entry.add(Fit(first_order(), 0.1 * share * errors[:, None]))
    assert finalists(entries, bold=bold)[0].candidate.tier == winner
