import pytest

from modeshift import InputError
from modeshift.core.estimator import available_cores


def test_the_environment_sets_the_cores_or_is_refused_by_name(monkeypatch):
    monkeypatch.setenv("MODESHIFT_CORES", "3")
    assert available_cores() == 3
    monkeypatch.setenv("MODESHIFT_CORES", "all")
    with pytest.raises(InputError, match="MODESHIFT_CORES"):
        available_cores()
