import signal

import pytest
from interrupting import signalled_in_import


@pytest.mark.parametrize(
    ("module", "number"),
    [("click", signal.SIGINT), ("numpy", signal.SIGTERM), ("torch", signal.SIGINT)],
)
def test_a_signal_during_a_commands_imports_is_one_word(tmp_path, module, number):
    words = "-m", "radar_despeckle", "train", "network", "spnet-navtech", "out"
    status, messages = signalled_in_import((*words, "--device=cpu"), module, number, tmp_path)
    assert (status, messages) == (1, "Aborted!")
    assert not any(tmp_path.iterdir())
