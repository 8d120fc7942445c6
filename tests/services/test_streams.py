import pytest

from tests.servers import Server
from tests.services.programs import production
from tests.streaming import check_exactly_once

pytestmark = pytest.mark.services


def test_several_web_processes_learn_each_sample_once_though_all_are_killed(postgres, redis, s3, tmp_path):
    env = production("streams", postgres, redis, s3) | {"MODESHIFT_WEB_PROCESSES": "3"}
    with Server(tmp_path, "--no-worker", env=env) as server:
        check_exactly_once(server)
