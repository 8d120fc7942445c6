"""Run benchmarks: `python -m tests.benchmarks [TOPIC ...] --data FOLDER`."""

import argparse
import importlib
import os
from pathlib import Path

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed copy has bytecode, and starts much slower without.

here = Path(__file__).parent
modules = {path.stem: path for path in here.glob("*.py")}
modules |= {path.parent.name: path for path in here.glob("*/__init__.py")}
topics = sorted(name for name, path in modules.items() if "\ndef run(options" in path.read_text())
parser = argparse.ArgumentParser(prog="python -m tests.benchmarks")
parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)}; by default, all")
parser.add_argument("--data", type=Path, help="the folder of public data sets")
parser.add_argument("--seeds", type=int, help="how many seeds, in place of the topic's own number")
parser.add_argument("--only", nargs="*", default=[], help="only these parts or data sets of a topic")
options = parser.parse_args()
if unknown := sorted(set(options.topics) - set(topics)):
    parser.error(f"there is no topic {', '.join(unknown)}; there are {', '.join(topics)}")
for topic in options.topics or topics:
    print(f"# {topic}", flush=True)
    importlib.import_module(f"tests.benchmarks.{topic}").run(options)
