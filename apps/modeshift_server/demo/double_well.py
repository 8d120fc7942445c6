"""A plant with two stable states, and a map of its basins."""

from modeshift.plants.double_well import INPUTS, OUTPUTS, double_well
from modeshift_server.demo import add_mode
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import Team, User

ABOUT = "A simulated plant that, at half heating, rests at either 320 K or 380 K, depending on where it has been."


def load(team: Team, by: User) -> None:
    data = double_well()
    mode = add_mode(data, team, by, dataset=data.name, description=ABOUT)
    params = {"limits": {"temperature": [None, 384]}}
    start_run(Order("c-gcm", [mode], INPUTS, OUTPUTS, params=params, name=data.name), team=team, by=by)
