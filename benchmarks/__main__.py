"""Every benchmark, one after another. Each can also be run alone, as `python -m benchmarks.NAME`."""

import subprocess
import sys

for name in ("extraction", "diff", "incidents", "pagerank", "queries", "increment", "commands", "sensor", "scale"):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
