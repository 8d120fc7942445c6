import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.services


def test_the_tests_of_the_apps_and_pages_pass_on_postgresql(postgres):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--tb=short", "tests/apps", "tests/web"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"TEST_DATABASE_URL": postgres.new_database("apps")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
