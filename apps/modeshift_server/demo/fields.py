"""The reactor and the wafer, each with an online model, and later rows that a stream can replay."""

from dataclasses import replace

from modeshift.plants import reactor, wafer
from modeshift_server.demo import add_mode
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import Team, User


def load(team: Team, by: User) -> None:
    plants = [
        (reactor, {"catalyst changes": reactor.reactor()}),
        (wafer, {"radiation falls": wafer.wafer(), "heating falls": wafer.wafer(disturbance="heating")}),
    ]
    for plant, upsets in plants:
        first = next(iter(upsets.values()))
        parts = {"normal": first.take(slice(plant.OFFLINE))}
        parts |= {upset: data.take(slice(plant.OFFLINE, None)) for upset, data in upsets.items()}
        about = f"Simulated: {len(plant.OUTPUTS)} evenly spaced temperature sensors along one body."
        modes = []
        for part, data in parts.items():
            name = f"{first.name}, {part}"
            modes.append(add_mode(replace(data, name=name), team, by, dataset=name, description=about))
        params = {"positions": list(plant.POSITIONS)}
        order = Order("msvr", modes[:1], plant.INPUTS, plant.OUTPUTS, test=modes[1:2], params=params, name=first.name)
        start_run(order, team=team, by=by)
