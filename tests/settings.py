"""The product's settings, in a home folder that lasts as long as the test run."""

import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="modeshift-tests-")

# A developer's own MODESHIFT_* variables could point at a real site.
for _name in [name for name in os.environ if name.startswith("MODESHIFT_")]:
    del os.environ[_name]
os.environ["MODESHIFT_HOME"] = _home.name
os.environ["MODESHIFT_DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")

from modeshift_server.settings import *  # noqa: E402, F403
from modeshift_server.settings import DATABASES, HOME  # noqa: E402

del os.environ["MODESHIFT_DATABASE_URL"]
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # A file, so that threads lock as in use.
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Otherwise each test client lists every static file first.
