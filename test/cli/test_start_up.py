import re
import signal
import subprocess
import sys

import numpy as np
import pytest
import torch
from interrupting import signalled_in_import

from radar_despeckle.networks.devices import has_bfloat16


@pytest.mark.parametrize(
    ("module", "number"),
    [("click", signal.SIGINT), ("numpy", signal.SIGTERM), ("torch", signal.SIGINT)],
)
def test_a_signal_during_a_commands_imports_is_one_word(tmp_path, module, number):
    words = "-m", "radar_despeckle", "train", "network", "spnet-navtech", "out"
    status, messages = signalled_in_import((*words, "--device=cpu"), module, number, tmp_path)
    assert (status, messages.removeprefix("training on cpu").strip()) == (1, "Aborted!")
    assert not any(tmp_path.iterdir())


def test_check_gives_versions_and_each_networks_time_and_agreement(cli):
    text = cli("check")
    assert re.search(rf"^numpy +{re.escape(np.__version__)}$", text, re.MULTILINE)
    assert len(re.findall(r"^cpu .* fp32 .* ms, within 0\.0\d counts$", text, re.MULTILINE)) == 2
    reduced = re.findall(r"^cpu .* bf16 .* ms, within [01]\.\d\d counts$", text, re.MULTILINE)
    assert len(reduced) == 2 * has_bfloat16(torch.device("cpu"))


def test_check_names_libraries_that_refuse_to_import(tmp_path):
    for name in ("torch", "numba"):
        (tmp_path / f"{name}.py").write_text("raise ImportError('needs another\\nNumPy')")
    command = [sys.executable, "-m", "radar_despeckle", "check"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: failed: torch, numba\n")
    assert result.stdout.count("FAILED: ImportError: needs another NumPy\n") == 2
