import pytest

from tests.services.programs import S3, Postgres, Redis


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as running:
        yield running


@pytest.fixture(scope="session")
def redis():
    with Redis() as running:
        yield running


@pytest.fixture(scope="session")
def s3():
    with S3() as running:
        yield running
