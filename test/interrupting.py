"""Sends a Python program a signal at a known point of its start-up."""

import subprocess
import sys


def signalled_in_import(arguments, module, number, folder):
    """The exit status and messages after a signal that comes as a part of `module` is imported."""
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, cwd=folder) as process:
        next(line for line in process.stderr if f" {module}." in line)
        process.send_signal(number)
        messages = [line for line in process.stderr if not line.startswith("import time:")]
    return process.returncode, "".join(messages).strip()
