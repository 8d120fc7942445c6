"""The reactor and the wafer, each with an online model, and a stream in which that follows an upset."""

from dataclasses import replace

from django.db import transaction
from django.shortcuts import get_object_or_404

from modeshift.plants import reactor, wafer
from modeshift_server.demo import add_mode, make_leading
from modeshift_server.modes.models import Mode
from modeshift_server.runs.models import Run
from modeshift_server.runs.services import Order, start_run
from modeshift_server.streams.services import play, start_stream
from modeshift_server.teams.models import Team, User

PLUGIN = "msvr"
PLAYED = 100
"""Rows that a stream has had when it is first opened."""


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
        order = Order(PLUGIN, modes[:1], plant.INPUTS, plant.OUTPUTS, test=modes[1:2], params=params, name=first.name)
        make_leading(start_run(order, team=team, by=by))


def lead_on(run: Run) -> None:
    assert run.version and run.created_by
    by = run.created_by
    upset = get_object_or_404(Mode, team=run.team, pk=run.test[0]["mode"])
    stream = start_stream(run.version, team=run.team, by=by, replay=upset)
    transaction.on_commit(lambda: play(stream, PLAYED, by=by), robust=True)
