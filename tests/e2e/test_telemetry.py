"""The telemetry collector, against a stand-in for NVML and sysfs trees of amdgpu, and the sampler starter."""

import contextlib
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from gpu_trees import MIB, amd_gpu, gpu_metrics, nvidia_gpu, on_amd, on_nvidia, write_files
from harness import PREFIX, STAND_INS, cautions, cells, lines, matrix, metrics, sweep, write
from pytest import approx

pytestmark = pytest.mark.usefixtures("no_device_masks")
HOST_PID = 5_000_000  # above any pid of this namespace
STRANGER = "another process was on GPU 0"


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvml")
    for name, flags in {"new": [], "old": ["-DOLD_DRIVER"]}.items():
        library = write(folder / name / "libnvidia-ml.so.1", "")
        subprocess.run(["cc", "-shared", "-fPIC", *flags, STAND_INS / "nvml.c", "-o", library], check=True)
    return folder


@pytest.fixture(autouse=True)
def stand_in(clean_room, libraries, monkeypatch):
    """It hides a real NVML from the AMD tests too."""
    monkeypatch.setenv("LD_LIBRARY_PATH", str(libraries / "new"))
    monkeypatch.setenv("NVML_STAND_IN", str(Path("nvml").absolute()))
    monkeypatch.delenv("CUDA_DEVICE_ORDER", raising=False)


def watch(shell, seconds=0.15, options=None, **keys):
    """Sweep a command that then sleeps, and return all that aorta said."""
    telemetry = {"sysfs": str(Path("sys").absolute()), "interval_ms": 10, **(options or {})}
    done = sweep(f"{shell}sleep {seconds}", collect={"timing": {}, "telemetry": telemetry}, **keys)
    return done.stdout + done.stderr


def series(name):
    found = cells()["default"].get("sampled", {}).get("series", [])
    return {each["device"]: each for each in found if each["name"] == name}


def watts(energy):
    return 1000 * energy["values"][-1] / energy["times_ms"][-1]


def change(index, **figures):
    """Shell that replaces figures of the stand-in, each in one step."""
    return "".join(f"echo {value} > next; mv next nvml/{index}/{name}; " for name, value in figures.items())


@contextlib.contextmanager
def firmware(tables):
    """Keep each folder's gpu_metrics up to date. `tables` has a function of the seconds so far for each folder."""
    started, stop = time.monotonic(), threading.Event()

    def update():
        for folder, table in tables.items():
            write(folder / "next", table(time.monotonic() - started)).rename(folder / "gpu_metrics")

    def keep_updating():
        while not stop.wait(0.005):
            update()

    update()
    thread = threading.Thread(target=keep_updating)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def drawing(power, revision=(1, 3), **values):
    return lambda seconds: gpu_metrics(revision, energy_accumulator=int(power * (1e6 + seconds) * 2**16), **values)


def test_the_figures_are_those_of_the_gpus_that_the_command_used():
    for index in range(3):
        nvidia_gpu(index)
    write(f"nvml/2/processes/{os.getpid()}", str(MIB))
    watch(f"sh -c '{on_nvidia(0)}{on_nvidia(1, used=700 * MIB)}sleep 1.1'; ", 0)
    found = metrics()
    assert found["mean_power_w"] == approx(600, rel=0.1)
    assert found["energy_j"] == approx(0.6 * found["wall_time_ms"], rel=0.15)
    expected = {"peak_gpu_memory_mib": 700, "gpu_clock_mhz": 1980, "gpu_memory_clock_mhz": 2619}
    expected |= {"peak_temperature_c": 61, "throttled_percent": 0}
    assert {name: found[name] for name in expected} == approx(expected)
    assert all(set(series(name)) == {0, 1} for name in ("energy", "power", "memory", "clock"))
    assert set(series("power")[0]["values"]) == {290}
    energy = series("energy")[0]
    assert energy["values"][0] == 0 and energy["values"] == sorted(energy["values"])
    assert 10 <= len(energy["values"]) <= 3 + found["wall_time_ms"] / 90  # one for each update, not for each reading
    assert "GPU" not in cautions()
    directions = {each["name"]: each["better"] for each in matrix()["metrics"]}
    assert {name for name in [*expected, "energy_j", "mean_power_w"] if directions[name] != "lower"} == {
        "gpu_clock_mhz",
        "gpu_memory_clock_mhz",
    }


def test_the_counter_is_read_far_less_often_than_the_rest():
    nvidia_gpu(0)
    watch(on_nvidia(0), 3, {"interval_ms": 50})
    assert metrics()["mean_power_w"] == approx(300, rel=0.05)
    assert len(lines("nvml/0/energy_readings")) < 30 < len(series("power")[0]["values"])


def test_a_short_trial_gets_no_energy_but_the_reason_and_nvml_starts_once():
    nvidia_gpu(0)
    said = watch(f"{on_nvidia(0)}sleep 0.1; rm nvml/0/processes/$$; ", 0, trials=3)
    assert "too coarse for a trial under 1000 ms" in said and "GPU" not in cautions()
    assert "energy_j" not in metrics() and not series("energy")
    assert metrics()["mean_power_w"] == approx(290)
    assert len(Path("nvml/0/starts").read_text().split()) <= 2  # for the probe, and for all trials


def test_an_old_driver_is_read_through_the_older_calls(libraries):
    nvidia_gpu(0, millijoules_per_update=None, memory_mhz=None)
    said = watch(on_nvidia(0, used=2**64 - 1), env={"LD_LIBRARY_PATH": str(libraries / "old")})
    found = metrics()
    assert (found["mean_power_w"], found["peak_temperature_c"], found["throttled_percent"]) == approx((280, 60, 0))
    assert found["peak_gpu_memory_mib"] == 300  # the device's, as the process's is not available
    assert "has no energy counter" in said and not {"energy_j", "gpu_memory_clock_mhz"} & found.keys()


def test_idle_time_blurs_neither_the_clock_nor_the_throttled_share():
    nvidia_gpu(0, busy=0, sm_mhz=345, reasons=0x1)
    load = change(0, sm_mhz=1380, reasons=0x4) + "sleep 0.05; " + change(0, busy=100)
    watch(f"{on_nvidia(0)}sleep 0.3; {load}", 0.4)
    assert (metrics()["gpu_clock_mhz"], metrics()["throttled_percent"]) == approx((1380, 100))
    assert "GPU 0 was throttled by its power cap for 100% of its busy time" in cautions()


def test_each_cause_of_throttling_is_named_and_a_clock_setting_is_none():
    for index, reasons in enumerate([0x20, 0x48, 0x88, 0x2]):
        nvidia_gpu(index, reasons=reasons)
    watch(on_nvidia(0, 1, 2, 3), 0.4)
    for index, cause in enumerate(["heat", "heat", "a hardware slowdown signal"]):
        assert f"GPU {index} was throttled by {cause}" in "\n".join(
            note["text"] for note in cells()["default"]["notes"]
        )
    assert "GPU 3 was" not in str(cells()["default"]["notes"]) and "throttled by" in cautions()


@pytest.mark.parametrize("reason", [0x200, 0x400])
def test_a_boards_limit_and_its_reliability_policy_are_throttling(reason):
    nvidia_gpu(0, reasons=reason)
    watch(on_nvidia(0), 0.4)
    assert metrics()["throttled_percent"] == 100 and "its board's limit or its reliability policy" in cautions()


def test_an_apu_counts_the_milliseconds_in_which_each_limit_held():
    def resident(*counters):
        def table(seconds):
            ticks = int(seconds * 250)
            counts = {f"throttle_residency_{name}": 3 * ticks for name in counters}
            return gpu_metrics((3, 0), system_clock_counter=10**12 + 4 * 10**6 * ticks, **counts)

        return table

    limits = [("spl", "fppt"), ("thm_gfx",), ("thm_core",)]
    with firmware({amd_gpu(node): resident(*counters) for node, counters in enumerate(limits, 1)}):
        watch(on_amd(1, 2, 3), 1, {"interval_ms": 50})
    notes = str(cells()["default"]["notes"])
    assert "GPU 0 was throttled by its power cap for 75%" in notes and "GPU 1 was throttled by heat for 75%" in notes
    assert "GPU 2 was throttled" not in notes  # that limit holds the CPU's cores


def test_another_process_is_a_caution_and_its_memory_is_left_out():
    nvidia_gpu(0)
    for pid in [os.getpid(), *range(HOST_PID, HOST_PID + 40)]:
        write(f"nvml/0/processes/{pid}", str(100 * MIB))
    watch(on_nvidia(0))
    assert STRANGER in cautions() and metrics()["peak_gpu_memory_mib"] == 512


def test_a_process_that_the_driver_hides_is_known_by_its_memory():
    nvidia_gpu(0, used_bytes=1500 * MIB)
    watch(change(0, used_bytes=2012 * MIB) + on_nvidia(0))
    assert STRANGER in cautions() and metrics()["peak_gpu_memory_mib"] == 512


@pytest.mark.parametrize("shared", [False, True])
def test_with_the_pids_of_the_host_only_a_process_that_was_there_before_is_a_stranger(shared):
    nvidia_gpu(0)
    nvidia_gpu(1)
    write(f"nvml/{0 if shared else 1}/processes/{HOST_PID}", str(MIB))
    said = watch(on_nvidia(0, pid=HOST_PID + 1))
    assert "lists none of the command's pids" in said
    assert set(series("power")) == {0} and metrics()["peak_gpu_memory_mib"] == 512
    assert ("another process" in cautions()) == shared


@pytest.mark.parametrize("pid", ["$$", HOST_PID])
def test_a_service_is_not_another_process(pid):
    nvidia_gpu(0)
    nvidia_gpu(1)
    server = ["sh", "-c", f"{on_nvidia(1, pid=pid)}echo up; sleep 60"]
    watch("", service={"command": server, "ready": {"log": "up"}})
    assert set(series("power")) == {1} and metrics()["peak_gpu_memory_mib"] == 512
    assert "another process" not in cautions()


def test_where_no_process_is_listed_the_gpu_whose_memory_grew_is_taken():
    nvidia_gpu(0)
    nvidia_gpu(1)
    watch(change(1, used_bytes=9500 * MIB))
    assert set(series("power")) == {1} and metrics()["peak_gpu_memory_mib"] == 9500


def test_a_command_that_uses_no_gpu_gets_no_figures():
    nvidia_gpu(0)
    write(f"nvml/0/processes/{os.getpid()}", str(MIB))
    assert "was not seen on a GPU" in watch("")
    assert "mean_power_w" not in metrics() and "GPU" not in cautions()


@pytest.mark.parametrize(
    ("env", "second", "visible"),
    [
        ({"CUDA_VISIBLE_DEVICES": "2,0"}, {}, {0, 2}),
        ({"CUDA_VISIBLE_DEVICES": "GPU-1fa1,7,0"}, {}, {1}),
        ({"CUDA_VISIBLE_DEVICES": ""}, {}, set()),
        ({"CUDA_VISIBLE_DEVICES": "0"}, {"bus": 1}, {1}),
        ({"CUDA_VISIBLE_DEVICES": "1"}, {"withheld": 1}, {2}),
        ({"CUDA_VISIBLE_DEVICES": "0"}, {"name": "NVIDIA B200"}, {0, 1, 2}),
        ({"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}, {"name": "NVIDIA B200"}, {0}),
    ],
)
def test_cudas_mask_is_honoured(env, second, visible):
    for index in range(3):
        nvidia_gpu(index, **(second if index == 1 else {}))
    said = watch("", 0, {"devices": "visible"}, env=env)
    assert set(series("power")) == visible and ("hide every GPU" in said) == (not visible)


@pytest.mark.parametrize(
    ("env", "visible"),
    [
        ({"HIP_VISIBLE_DEVICES": "0", "CUDA_VISIBLE_DEVICES": "1"}, {0}),
        ({"ROCR_VISIBLE_DEVICES": "2,0", "CUDA_VISIBLE_DEVICES": "0"}, {2}),
        ({"ROCR_VISIBLE_DEVICES": "GPU-f000000000000009"}, {1}),
    ],
)
def test_rocms_masks_are_honoured_in_turn(env, visible):
    for node in (8, 9, 10):
        amd_gpu(node)
    watch("", 0, {"devices": "visible"}, env=env)
    assert set(series("power")) == visible and metrics()["peak_temperature_c"] == 78 + min(visible)


def test_each_revision_of_gpu_metrics_gives_its_energy():
    revisions = [(1, content) for content in (1, 3, 4, 5, 6, 7, 8, 9)]
    tables = {amd_gpu(node): drawing(400, revision) for node, revision in enumerate(revisions, 1)}
    amd_gpu(9)
    write("sys/class/kfd/kfd/proc/1/vram_5001", "0\n")
    with firmware(tables):
        watch(on_amd(*range(1, 9)), 0.8)
    assert {device: watts(each) for device, each in series("energy").items()} == approx(
        dict.fromkeys(range(8), 400), rel=0.25
    )
    expected = {"peak_gpu_memory_mib": 512, "gpu_clock_mhz": 2100, "gpu_memory_clock_mhz": 1300}
    assert {name: metrics()[name] for name in expected} == approx(expected)
    assert metrics()["peak_temperature_c"] == 78
    assert "throttled_percent" not in metrics() and "GPU" not in cautions()


def test_amds_throttling_comes_from_residencies_that_wrap_or_from_status_bits():
    def resident(revision, counter):
        def table(seconds):
            ticks = int(seconds * 250)
            counters = {"accumulation_counter": 2**32 - 900 + 4 * ticks, counter: 2**32 - 225 + 3 * ticks}
            return gpu_metrics(revision, **{name: value % 2**32 for name, value in counters.items()})

        return table

    tables = {
        amd_gpu(1): resident((1, 6), "ppt_residency_acc"),
        amd_gpu(2): resident((1, 8), "hbm_thm_residency_acc"),
        amd_gpu(3): resident((1, 9), "prochot_residency_acc"),
    }
    write_files(amd_gpu(4), {"gpu_metrics": gpu_metrics((1, 3), indep_throttle_status=1 << 36)})
    write_files(amd_gpu(5), {"gpu_metrics": gpu_metrics((2, 2), indep_throttle_status=1 << 4)})
    write_files(amd_gpu(6), {"gpu_metrics": gpu_metrics((1, 3), indep_throttle_status=1 << 34)})
    with firmware(tables):
        watch(on_amd(*range(1, 7)), 1, {"interval_ms": 50})
    notes = str(cells()["default"]["notes"])
    assert "GPU 0 was throttled by its power cap for 75%" in notes
    assert "GPU 1 was throttled by heat for 75%" in notes
    assert "GPU 2 was throttled by a hardware slowdown signal for 75%" in notes
    assert "GPU 3 was throttled" not in notes  # a cold RDNA 3's hotspot bit
    assert "GPU 4 was throttled by its power cap for 100%" in notes and "GPU 5 was throttled by heat" in notes


def test_one_broken_counter_leaves_no_total_and_each_gives_its_reason():
    cards = [
        (drawing(400), None),
        (lambda seconds: drawing(400)(0), "has an energy counter that stalled or went backward"),
        (lambda seconds: drawing(400)(-seconds), "has an energy counter that stalled or went backward"),
        (drawing(4), "has an energy counter that disagrees with its power readings"),
        (drawing(400, (1, 99)), "has no energy counter"),
        (lambda seconds: drawing(400, (1, 9))(seconds)[:60], "has no energy counter"),
    ]
    older = {"power1_input": None, "power1_average": 400_000_000, "temp2_input": None, "temp1_input": 55_000}
    with firmware({amd_gpu(node, **older): table for node, (table, _) in enumerate(cards, 1)}):
        watch(on_amd(*range(1, 7)), 0.5)
    notes = str(cells()["default"]["notes"])
    assert all(f"GPU {number} {reason}" in notes for number, (_, reason) in enumerate(cards) if reason)
    assert "energy_j" not in metrics() and not series("energy")
    assert metrics()["mean_power_w"] == approx(2400, rel=0.1) and metrics()["peak_temperature_c"] == 55


@pytest.mark.parametrize("nodes", [(1, 2), (2,)])
def test_an_mi250s_first_die_counts_for_both(nodes):
    with firmware({amd_gpu(1, 90010): drawing(400), amd_gpu(2, 90010, power1_input=0): drawing(0)}):
        said = watch(on_amd(*nodes), 0.5)
    if nodes == (1, 2):
        assert "energy_j" in metrics() and metrics()["mean_power_w"] == approx(400, rel=0.3)
    else:
        assert "only the first has a meter" in said and not {"energy_j", "mean_power_w"} & metrics().keys()


def test_the_partitions_of_one_gpu_count_once_and_share_their_strangers():
    for partition in range(3):
        amd_gpu(1 + partition, bus=1, partition=partition)
    subprocess.run(on_amd(1, pid=os.getpid()), shell=True, check=True)
    watch(on_amd(2, 3))
    assert (metrics()["mean_power_w"], metrics()["peak_gpu_memory_mib"]) == approx((400, 1024))
    assert STRANGER in cautions()


def test_without_a_gpu_the_sweep_is_refused_with_the_fix():
    said = watch("touch ran; ", 0, status=1)
    assert "NVML did not start (Driver Not Loaded)" in said and "--gpus all" in said and not Path("ran").exists()
    assert "interval_ms must be from 10" in watch("", 0, {"interval_ms": 0}, status=1)


def test_the_sampler_starter_adds_up_the_memory_of_the_commands_processes():
    source = PREFIX / "share/aorta/starters/sampler.c"
    build = ["cc", "-std=c99", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", f"-I{PREFIX}/include", source]
    subprocess.run([*build, "-o", write("plugins/aorta-starter.so", "")], check=True)
    hold = f"{sys.executable} -S -c 'import time; held = b\"x\" * (64 << 20); time.sleep(0.6)'"
    sweep(f"{hold} & {hold}; wait", "--plugin-path", "plugins", collect=["starter"])
    assert 128 < metrics()["starter_peak_resident_mib"] < 192
    (resident,) = cells()["default"]["sampled"]["series"]
    assert (resident["name"], resident["unit"]) == ("starter_resident", "MiB") and max(resident["values"]) > 128
