"""Stepping down, with devices and runtimes that really fail: `meta` holds no data."""

import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from layouts import simulated_scan

from radar_despeckle import Despeckler, RadarError
from radar_despeckle.evaluation.devices import outcomes_on
from radar_despeckle.navtech.geometry.cartesian import draw
from radar_despeckle.navtech.geometry.device_remap import DeviceRemap, trusted_remap
from radar_despeckle.networks.devices import Choice, choose_device, fault_of, has_bfloat16
from radar_despeckle.networks.model_files import bundled_models, load_model
from radar_despeckle.networks.runtime import CpuRuntime, EagerRuntime, GraphRuntime, make_runtime
from radar_despeckle.networks.trial import TOLERANCE, Trial, trial_scans, trusted_runtime

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
CPU, META, SHAPE = torch.device("cpu"), torch.device("meta"), (64, 64)


def spnet(dtype=torch.float32, gain=1.0):
    """`gain` changes nothing in fp32: two layers with only a ReLU between them cancel it."""
    network = load_model("spnet-navtech").requires_grad_(False)
    network.merge.weight *= gain
    network.merge.bias *= gain
    network.tail[0].weight /= gain
    return network.to(dtype)


@pytest.fixture(scope="module")
def trial():
    return Trial(CpuRuntime(spnet()), trial_scans(SHAPE))


def test_graphs_that_fail_step_down_to_eager(trial):
    (name, _), reason = trial.first_to_pass(
        {"graphs": lambda: GraphRuntime(spnet(), CPU), "eager": lambda: EagerRuntime(spnet(), CPU)}
    )
    assert name == "eager"
    assert reason.startswith("graphs: Expected a cuda device")


def test_half_precision_that_overflows_steps_down_to_fp32(trial):
    (name, _), reason = trial.first_to_pass(
        {
            "fp16": lambda: EagerRuntime(spnet(torch.float16, 2.0**20), CPU),
            "fp32": lambda: EagerRuntime(spnet(torch.float32, 2.0**20), CPU),
        }
    )
    assert (name, reason) == ("fp32", "fp16: a test scan differs from the CPU's by nan counts")


def test_a_replay_that_ignores_its_input_is_caught(trial):
    results = []

    def frozen_on_the_second_call(image):
        results.append(results[-1] if len(results) > 1 else CpuRuntime(spnet())(image))
        return results[-1]

    with pytest.raises(ArithmeticError, match="differs from the CPU's"):
        trial.check(frozen_on_the_second_call)


@pytest.mark.parametrize("model", bundled_models())
def test_sound_half_precision_passes_with_room_to_spare(model):
    trial = Trial(CpuRuntime(load_model(model)), trial_scans(SHAPE))
    assert 0 < trial.check(EagerRuntime(load_model(model).half(), CPU)) < TOLERANCE / 2


def test_auto_ends_on_the_cpu_with_its_weights_unrounded_and_says_why(caplog):
    network, scan = spnet(gain=2.0**20), trial_scans(SHAPE)[0]
    chosen = trusted_runtime(network, network, Choice(META), SHAPE, True, False, or_cpu=True)
    assert chosen.device == "cpu"
    sound = spnet()
    on_cpu = trusted_runtime(sound, sound, Choice(CPU), SHAPE, True, False, or_cpu=True)
    assert abs(chosen.run(scan) - on_cpu.run(scan)).max() < 1e-5
    assert "eager fp16, eager fp32: Cannot copy out of meta tensor" in chosen.reason
    assert chosen.reason in caplog.text


def test_a_device_that_was_asked_for_fails_in_one_line():
    network = spnet()
    with pytest.raises(RadarError, match=r"^device meta failed its test.*meta tensor.*$"):
        trusted_runtime(network, network, Choice(META), SHAPE, True, False, or_cpu=False)


def test_a_device_that_runs_no_kernel_is_named():
    assert fault_of(CPU) == ""
    assert "cannot run on meta" in fault_of(META)
    with pytest.raises(RadarError, match=r"^device cuda:99 is not available: torch .*$"):
        choose_device("cuda:99")


def test_a_remap_that_fails_gives_way_to_opencv(caplog):
    assert isinstance(trusted_remap(CPU), DeviceRemap)
    assert trusted_remap(META) is draw
    assert "meta tensor" in caplog.text


def test_the_report_goes_on_past_a_failure():
    outcomes = list(outcomes_on(META))
    assert [outcome.works for outcome in outcomes] == [False] * 8


def tf32_is_on():
    if conv := getattr(torch.backends.cudnn, "conv", None):
        return conv.fp32_precision == "tf32", torch.backends.cuda.matmul.fp32_precision == "tf32"
    return torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32


@pytest.mark.parametrize("reduced", [True, False])
def test_fp32_turns_tf32_off_for_its_own_work_only(reduced, request):
    torch.backends.cuda.matmul.allow_tf32 = True
    request.addfinalizer(lambda: setattr(torch.backends.cuda.matmul, "allow_tf32", False))
    seen = []
    run = make_runtime(
        spnet(), lambda _: seen.append(tf32_is_on()) or 1 / 0, META, reduced, graphs=False
    )
    with pytest.raises(ZeroDivisionError):
        run(np.zeros(SHAPE, np.float32))
    assert seen == [(reduced, reduced)]
    assert (torch.backends.cudnn.allow_tf32, torch.backends.cuda.matmul.allow_tf32) == (True, True)


@pytest.mark.skipif(torch.__version__ < "2.13", reason="torch before 2.13")
def test_a_missing_triton_is_one_line_and_no_reason_to_step_down(trial, monkeypatch):
    from torch._inductor.exc import TritonMissing

    def without_triton(*_, **__):
        raise TritonMissing(None)  # as Inductor's scheduler does for a GPU

    monkeypatch.setattr("torch._inductor.compile_fx.compile_fx", without_triton)
    with pytest.raises(RadarError, match=r"^fuse_kernels: .*working triton.*$"):
        trial.first_to_pass(
            {"": lambda: make_runtime(spnet(), lambda x: -x, CPU, False, fused=True)}
        )


def test_warming_up_follows_the_real_scan():
    despeckler, shapes = Despeckler("image", device="cpu"), []
    hook = torch.nn.modules.module.register_module_forward_pre_hook
    with hook(
        lambda module, inputs: shapes.append(inputs[0].shape) if hasattr(module, "tail") else None
    ):
        despeckler.warm_up(simulated_scan()[:64, :96])
        despeckler.warm_up()
    assert shapes == [(1, 1, 64, 96)] * 3


@needs_cuda
@pytest.mark.parametrize(("precision", "name"), [("auto", "graphs fp16"), ("fp32", "graphs fp32")])
def test_a_sound_gpu_takes_the_first_step(precision, name):
    assert Despeckler(precision=precision).runtime[1:] == ("cuda", name, "")


@needs_cuda
def test_a_graph_outlives_more_of_others_than_there_are_streams():
    scan, lasting = simulated_scan(), Despeckler(model="dggnet-navtech", device="cuda")
    before, changing = lasting(scan), Despeckler("image", "dggnet", "cuda")
    for rows in range(64, 64 + 16 * 33, 16):
        changing.warm_up(scan[:rows, :64])
    torch.cuda.empty_cache()
    assert abs(lasting(scan).astype(int) - before).max() <= 1


@pytest.mark.skipif(not has_bfloat16(CPU), reason="this CPU has no bfloat16")
def test_the_cpu_takes_bfloat16_only_where_it_is_allowed_and_enough():
    assert Despeckler(device="cpu").runtime.name == "eager bf16"
    assert Despeckler(device="cpu", precision="fp32").runtime.name == "eager fp32"
    network = spnet()
    with torch.no_grad():  # which leaves the result a small difference of large numbers
        network.merge.bias += 100
        network.tail[0].bias -= 100 * network.tail[0].weight.sum((1, 2, 3))
    chosen = trusted_runtime(network, network, Choice(CPU), SHAPE, True, False, or_cpu=True)
    assert (chosen.name, chosen.reason) == ("eager fp32", "")


def test_a_cpu_that_would_emulate_bfloat16_keeps_fp32():
    code = "import radar_despeckle as r; print(r.Despeckler(device='cpu').runtime.name)"
    with_avx2 = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", code], env=with_avx2) == b"eager fp32\n"
