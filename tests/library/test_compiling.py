import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from modeshift.compiling import compiled

@compiled()
def doubled(x):
    return 2 * x

@compiled()
def halved(x):
    return np.full(2, x / 2)

print(doubled(np.ones(2)), "scipy.linalg" in sys.modules)
if sys.argv[1:]:
    print(halved(3.0))
"""


def test_cached_code_loads_without_the_compiler_which_still_works_afterwards(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(*arguments):
        return subprocess.check_output([sys.executable, tmp_path / "script.py", *arguments], text=True).splitlines()

    assert run()[0].startswith("[2. 2.]")
    assert run("more") == ["[2. 2.] False", "[1.5 1.5]"]
