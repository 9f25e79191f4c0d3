"""Runs every benchmark, each in a process of its own. The machine should be otherwise idle."""

import subprocess
import sys
from pathlib import Path

failed = []
for script in sorted(Path(__file__).parent.glob("*.py")):
    if script.stem not in ("run_all", "timing", "ablations"):  # the last trains networks
        print(f"\n## {script.name}", flush=True)
        if subprocess.run([sys.executable, script]).returncode:
            failed.append(script.name)
sys.exit(f"failed: {', '.join(failed)}" if failed else None)
