import pytest

from modeshift.msvr.estimator import Msvr
from modeshift.plants import wafer as wafer_plant


@pytest.fixture(scope="session")
def wafer():
    return wafer_plant.wafer(disturbance="none")


@pytest.fixture(scope="session")
def wafer_model(wafer):
    return Msvr().fit(wafer.take(slice(wafer_plant.OFFLINE))).model_
