"""Fills a server that has no worker with one of everything, in every state. It runs in the server's shell."""

import json
from unittest.mock import patch

import numpy as np

from modeshift.data.recording import Recording
from modeshift_server.datasets import uploads
from modeshift_server.jobs.supervisor import work_off
from modeshift_server.registry.models import ModelVersion
from modeshift_server.runs.batches import start_batch
from modeshift_server.runs.matrix import Matrix
from modeshift_server.runs.services import Order, start_run
from modeshift_server.teams.models import User
from tests.exports import as_upload, small_log
from tests.fitted import add_data, add_mode
from tests.web.access.world import World


def fill():
    world = World("ours")
    team, by = world.team, world.users["admin"]
    User.objects.filter(pk=by.pk).update(is_superuser=True)
    version = ModelVersion.objects.get(pk=world.ids["version"])

    def run(*order, **more):
        return start_run(Order(*order, **more), team=team, by=by)

    @patch.object(uploads, "READ_AT_ONCE_BYTES", -1)  # So that a worker reads it.
    def upload(content, name):
        return uploads.upload([as_upload(content, name)], team=team, by=by)[0]

    modes = [add_mode(by, f"Gain {gain}", add_data(by, f"Trial {gain}", gain=gain, seed=3)) for gain in (0.32, 1)]
    levels = np.repeat([1.0, 4.0], 300) + np.random.default_rng(0).normal(0, 0.05, 600)
    loads = uploads.store_recording(Recording.from_arrays({"load": levels, "fixed": 0 * levels}), team=team, by=by)
    Matrix.of_model(version.model, team).fill(by=by)
    made = {
        "migration": run("migration", modes[1:], models=[version]),
        "proposal": run("propose-modes", [loads]),
        "failed": run("arx", [loads], ["fixed"], ["load"]),
        "fits": start_batch([Order("arx", [mode], ["u"], ["y"]) for mode in modes], team=team, by=by),
        "unreadable": upload(b"Nothing but words", "words.csv"),
    }
    work_off()
    world.queue_job()
    made["unread"] = upload(small_log(), "unread.csv")
    print(json.dumps(world.ids | {"invitation_key": world.invitation_key} | {key: row.pk for key, row in made.items()}))
