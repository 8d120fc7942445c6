"""The wind tunnel's eight modes, and first models of one of them, judged on a second sweep."""

from modeshift.plants.wind_tunnel import INPUTS, MODES, OUTPUTS, wind_tunnel
from modeshift_server.datasets.services import store_recording
from modeshift_server.demo import add_mode
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import Team, User

FIRST = True
MODEL = "Wind tunnel"
BASE_MODE = 5
ABOUT = "A simulated wind tunnel, held at one Mach number while the angle of attack is swept."


def load(team: Team, by: User) -> None:
    modes = {}
    for number in MODES:
        data = wind_tunnel(number)
        modes[number] = add_mode(data, team, by, dataset=f"Wind tunnel at {data.name}", description=ABOUT)
    again = wind_tunnel(BASE_MODE, seed=1)
    name = f"Wind tunnel at {again.name}, second sweep"
    test = store_recording(again, team=team, by=by, name=name, description=ABOUT, simulated=True)
    for plugin in ("arx", "narx-bp"):
        start_run(Order(plugin, [modes[BASE_MODE]], INPUTS, OUTPUTS, test=[test], name=MODEL), team=team, by=by)
