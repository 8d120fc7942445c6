import pytest

from tests.servers import Server
from tests.streaming import check_exactly_once


@pytest.mark.slow
def test_two_senders_and_a_killed_server_learn_each_sample_once(tmp_path):
    with Server(tmp_path) as server:
        check_exactly_once(server)
