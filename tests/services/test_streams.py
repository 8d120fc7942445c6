from contextlib import suppress

import psutil
import pytest

from tests.servers import Server, has_ended, wait_until
from tests.services.programs import production
from tests.streaming import check_exactly_once

pytestmark = pytest.mark.services


def test_several_web_processes_learn_each_sample_once_though_all_are_killed(postgres, redis, s3, tmp_path):
    env = production("streams", postgres, redis, s3) | {"MODESHIFT_WEB_PROCESSES": "3"}
    with Server(tmp_path, "--no-worker", env=env) as server:

        def crash():
            children = psutil.Process(server.process.pid).children(recursive=True)
            assert len(children) >= 3
            server.kill()
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
            wait_until(lambda: all(has_ended(child.pid) for child in children), "the web processes to end")
            server.start()

        check_exactly_once(server, crash)
