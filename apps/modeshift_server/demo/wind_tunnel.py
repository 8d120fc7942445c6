"""The wind tunnel's eight modes: models of one, judged on a second sweep; two migrations; scores on every mode."""

from dataclasses import replace

from modeshift.plants.wind_tunnel import INPUTS, MODES, OUTPUTS, wind_tunnel
from modeshift_server.datasets.uploads import store_recording
from modeshift_server.demo import add_mode, make_leading
from modeshift_server.runs.matrix import Matrix, modes_for
from modeshift_server.runs.migrating import migrate_to_modes
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import Team, User

MODEL = "Wind tunnel"
BASE_MODE = 5
NEW_MODES = (4, 6)
SHARE = 0.03
"""Of a new mode's rows, to migrate from."""
ABOUT = "A simulated wind tunnel, held at one Mach number while the angle of attack is swept."


def load(team: Team, by: User) -> None:
    modes = {}
    for number in MODES:
        data = wind_tunnel(number)
        modes[number] = add_mode(data, team, by, dataset=f"Wind tunnel at {data.name}", description=ABOUT)
    again = wind_tunnel(BASE_MODE, seed=1)
    name = f"Wind tunnel at {again.name}, second sweep"
    test = store_recording(again, team=team, by=by, name=name, description=ABOUT, simulated=True)
    linear = Order("arx", [modes[BASE_MODE]], INPUTS, OUTPUTS, test=[test], name=MODEL)
    start_run(linear, team=team, by=by)
    make_leading(start_run(replace(linear, plugin="narx-bp"), team=team, by=by))


def lead_on(run: Run) -> None:
    """After the network, each migration in turn; after the last, the scores."""
    assert run.version and run.created_by
    base, team, by = run.version.parent or run.version, run.team, run.created_by
    left = {mode.conditions.get("Ma"): mode for mode in modes_for([base], team) if not base.children.filter(mode=mode)}
    for mach, rows in (MODES[number] for number in NEW_MODES):
        if mach in left:
            batch = migrate_to_modes(base, team=team, by=by, modes=[left[mach]], params={"rows": round(SHARE * rows)})
            make_leading(batch.children.get().run)
            return
    Matrix.of_model(base.model, team).fill(by=by)
