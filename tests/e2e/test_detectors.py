"""The five tiers of failure detectors, and what the reports say about failures."""

import os
import re
from pathlib import Path

import pytest
from harness import RUN, STAND_INS, aorta, cells, record, result, script, sweep, write

QUICK_HANG = {"hang_window_sec": 0.1, "hang_grace_period_at_start": 0}


def fired(cell="default", trial=0):
    found = result(cell, trial)
    return found["failure_detectors_fired"] + found["error_detectors_fired"] + found["warn_detectors_fired"]


def fired_by_each(texts, shell="cat $AORTA_TRIAL.txt", **keys):
    """Run one trial for each text, and map the text to the detectors that fired."""
    for trial, text in enumerate(texts):
        write(f"{trial}.txt", text + "\n")
    sweep(shell, trials=len(texts), **keys)
    return {text: " ".join(fired(trial=trial)) for trial, text in enumerate(texts)}


def pattern(regex, condition=None, **keys):
    return {"id": "p", "match": {"regex": regex, "condition": condition}, **keys}


def fake_amd_smi(body):
    script("tools/amd-smi", body)
    return {"PATH": f"{Path('tools').absolute()}:{os.environ['PATH']}"}


def test_tier1_tells_signals_from_exit_statuses():
    expected = {
        "true": "",
        "exit 139": "tier1:exit_nonzero",
        "kill -SEGV $$": "tier1:sigsegv",
        "kill -ABRT $$": "tier1:sigabrt",
        "kill -BUS $$": "tier1:sigbus",
        "kill -KILL $$": "tier1:exit_nonzero",
        "touch $AORTA_ARTIFACT_DIR/core.1": "tier1:coredump",
    }
    assert fired_by_each(expected, "ulimit -c 0; . ./$AORTA_TRIAL.txt") == expected
    assert [result(trial=trial)["exit_code"] for trial in range(7)] == [0, 139, -11, -6, -7, -9, 0]


def test_tier1_quotes_the_commands_last_words_and_not_the_profilers():
    env = {"ROCPROF_BIN": str(STAND_INS / "rocprofv3"), "STAND_IN_CHATTER": "finalising"}
    done = sweep(r"printf 'loading\nno such mesh\n \n' >&2; exit 3", collect=["rocprof"], env=env)
    assert "exited with status 3; stderr ends with: no such mesh\n" in done.stdout


ANSWERS_A_SIGNAL = "trap 'echo Traceback \\(most recent call last\\): >&2; echo $held >&2; exit 1' TERM; "


@pytest.mark.parametrize(
    ("before", "expected"),
    [
        ("true", ["tier1:timeout"]),
        ("echo NCCL error >&2", ["tier4:nccl_rccl_error", "tier1:timeout"]),
        ("echo 'Traceback (most recent call last):' >&2", ["tier4:python_traceback", "tier1:timeout"]),
        ("held='loss: nan'", ["tier4:nan_signature", "tier1:timeout"]),  # as a buffer that is flushed at exit
    ],
)
def test_a_traceback_that_answers_aortas_own_signal_is_no_cause(before, expected):
    done = sweep(f"{ANSWERS_A_SIGNAL}{before}; echo step 7 >&2; sleep 600 & wait", timeout_per_trial=1)
    assert fired() == expected
    assert "stderr ends with: step 7\n" in done.stdout
    assert "Traceback" in (RUN / "default/trial_0/stderr.log").read_text()


def test_a_recipes_own_pattern_sees_the_answer_to_a_signal():
    sweep(ANSWERS_A_SIGNAL + "sleep 600 & wait", timeout_per_trial=1, custom_patterns=[pattern("Traceback")])
    assert fired() == ["custom:p", "tier1:timeout"]


def test_tier2_a_hang_turns_a_timeout_into_a_failure():
    sweep("sleep 600", timeout_per_trial=1.5, **QUICK_HANG)
    assert (result()["verdict"], fired()) == ("fail", ["tier2:hang", "tier1:timeout"])


def test_tier2_can_kill():
    sweep("sleep 600", on_hang="kill", **QUICK_HANG)
    assert (result()["verdict"], fired(), result()["timed_out"]) == ("fail", ["tier2:hang"], False)


def test_tier2_a_clean_exit_clears_a_hang():
    sweep("sleep 1", **QUICK_HANG)
    assert fired() == [] and result()["capture"] == {"tier2_hang_latched_but_reconciled": True}


def test_tier2_waits_out_the_grace_period():
    sweep("sleep 0.3", on_hang="kill", hang_window_sec=0.05, hang_grace_period_at_start=600)
    assert result()["verdict"] == "pass"


# Idle GPUs are one sign of a hang, so in the first case silence alone would be the second.
@pytest.mark.parametrize("work, gpu", [("echo . >&2", 0), ("echo . > /dev/null", 90)], ids=["stderr", "grandchild"])
def test_tier2_sees_progress_on_stderr_and_anywhere_in_the_process_tree(work, gpu):
    worker = script("worker", f"for i in $(seq 30); do {work}; sleep 0.05; done")
    keys = {"on_hang": "kill", "hang_window_sec": 0.8, "hang_grace_period_at_start": 0}
    sweep(f"setsid -w {worker}; true", env=fake_amd_smi(f"echo gpu,gfx,vram_used; echo 0,{gpu},1"), **keys)
    assert (fired(), result()["capture"]) == ([], {})


def test_tier3_reads_what_the_kernel_logged_during_the_trial():
    write(os.environ["AORTA_KERNEL_LOG"], "3,1,1,-;amdgpu: GPU reset long ago\n")
    expected = {
        "usb 1-1: new device": "",
        "3,2,9,-;amdgpu 0000:03:00.0: amdgpu: GPU reset begin!": "tier3:amdgpu_reset",
        "amdgpu 0000:03:00.0: GPU reset begin!": "tier3:amdgpu_reset",
        "sdma hang on ring 0": "tier3:sdma_timeout",
        "GCVM_L2_PROTECTION_FAULT_STATUS:0x00301031": "tier3:vm_l2_fault",
        "XGMI link down": "tier3:xgmi_link_error",
        "XGMI: added node\nsome other error": "",
        "pcieport: AER: Fatal error received": "tier3:pcie_aer_fatal",
    }
    assert fired_by_each(expected, "cat $AORTA_TRIAL.txt >> $AORTA_KERNEL_LOG") == expected
    assert record(trial=1)["aorta"]["evidence"][0]["text"] == "amdgpu 0000:03:00.0: amdgpu: GPU reset begin!"


def test_tier3_warns_of_gpu_memory_that_was_not_given_back():
    write("used", "100")
    env = fake_amd_smi("echo gpu,gfx,vram_used,vram_total; echo 0,0,$(cat used),9000; echo 1,N/A,50,9000")
    sweep("echo $(($(cat used) + 255 + AORTA_TRIAL)) > used", trials=2, env=env)
    assert [fired(), fired(trial=1)] == [[], ["tier3:vram_growth"]]
    assert (result(trial=1)["verdict"], result(trial=1)["peak_vram_mib"]) == ("pass", 100 + 255 + 256 + 50)
    sweep("echo 5000 > used", tier3_vram_growth=False, env=env)
    assert fired() == []


def test_tier3_goes_on_when_amd_smi_fails_for_a_moment():
    env = fake_amd_smi("rm reset 2> /dev/null && exit 1; echo gpu,vram_used; echo 0,5")
    done = sweep("[ $AORTA_TRIAL = 1 ] || touch reset", trials=2, env=env)
    assert result(trial=1)["peak_vram_mib"] == 5 and "amd-smi" not in done.stderr


def test_tier3_knows_the_words_of_the_drivers():
    # From the format strings of Linux 6.12, and NVIDIA's open kernel modules.
    of_amdgpu = {
        "GPU reset(3) succeeded!": "amdgpu_reset",
        "Ring comp_1.0.0 reset succeeded": "amdgpu_reset",
        "ring sdma0 timeout, signaled seq=41, emitted seq=43": "sdma_timeout",
        "ring comp_1.0.1 timeout, but soft recovered": "queue_hang",
        "XCC 2: Queue preemption failed for queue with doorbell_id: 80004000": "queue_hang",
        "MES failed to respond to msg=REMOVE_QUEUE": "queue_hang",
        "ring sdma0 uses VM inv eng 12 on hub 0": "",
        "[gfxhub0] no-retry page fault (src_id:0 ring:24 vmid:3 pasid:32770)": "vm_l2_fault",
        "[mmhub] page fault (src_id:0 ring:8 vmid:1 pasid:32768)": "vm_l2_fault",
        "socket: 0, die: 1, 10 new uncorrectable hardware errors detected in umc block": "uncorrectable_error",
        "1 uncorrectable hardware errors detected in xgmi_wafl block": "xgmi_link_error",
        "0 uncorrectable hardware errors detected in umc block": "",
        "7 correctable hardware errors detected in umc block": "",
        "xGMI error counters not enabled!": "",
        "WARN: GPU thermal throttling temperature reached, expect performance decrease. HBM.": "thermal_throttle",
        "WARN: GPU is throttled, expect performance decrease. PPT and SOC.": "thermal_throttle",
        "WARN: GPU is throttled, expect performance decrease. PPT.": "",
    }
    expected = {f"amdgpu 0000:0c:00.0: amdgpu: {text}": name for text, name in of_amdgpu.items()} | {
        "pcieport 0000:00:01.1: AER: Uncorrectable (Fatal) error message received from 0000:0c:00.0": "pcie_aer_fatal",
        "pcieport 0000:00:01.1: PCIe Bus Error: severity=Uncorrected (Fatal), type=Inaccessible": "pcie_aer_fatal",
        "pcieport 0000:00:01.1: AER: Uncorrectable (Non-Fatal) error message received from 0000:0c:00.0": "",
        "NVRM: Xid (PCI:0000:3b:00): 79, pid=1234, GPU has fallen off the bus.": "nvidia_xid",
        "NVRM: Xid (PCI:0000:3b:00): 45, pid=1234, Ch 00000010": "",
    }
    expected = {text: name and f"tier3:{name}" for text, name in expected.items()}
    assert fired_by_each(expected, "cat $AORTA_TRIAL.txt >> $AORTA_KERNEL_LOG") == expected


def test_tier4_knows_the_last_words_of_the_runtimes():
    texts = [
        "Memory access fault by GPU node-2 (Agent handle: 0x55d0) on address 0x7f00. Reason: Unknown.",
        "HW Exception by GPU node-1 (Agent handle: 0x55d0) reason :GPU Hang",
        ":0:rocdevice.cpp:2993: Callback: Queue 0x7f aborting with error : HSA_STATUS_ERROR_EXCEPTION: code: 0x1016",
        "failed to synchronize: CUDA_ERROR_ILLEGAL_ADDRESS",
    ]
    expected = dict.fromkeys(texts, "tier4:gpu_fault") | {"cuInit: CUDA_ERROR_NO_DEVICE": ""}
    assert fired_by_each(expected, "cat $AORTA_TRIAL.txt") == expected


def test_an_unreadable_kernel_log_is_one_warning_and_amd_smi_one_only_with_an_amd_gpu():
    done = sweep("true", trials=3, env={"AORTA_KERNEL_LOG": "/absent", **fake_amd_smi("exit 1")})
    assert done.stderr.count("cannot read the kernel log") == 1 and done.stderr.count("amd-smi") == os.path.exists(
        "/dev/kfd"
    )
    assert cells()["default"]["passed_count"] == 3 and result()["peak_vram_mib"] is None


def test_tier4_fires_on_real_errors_and_not_on_their_look_alikes():
    expected = {
        "Traceback (most recent call last):": "tier4:python_traceback",
        "[rank3]: Traceback (most recent call last):": "tier4:python_traceback",
        "we print 'Traceback (most recent call last):' on failure": "",
        "hipErrorOutOfMemory": "tier1:gpu_out_of_memory tier4:hip_error",
        "hipError_OutOfMemory": "tier4:hip_error",
        "RuntimeError: HIP error: invalid device function": "tier4:hip_error",
        "warning: ignoring return value of type hipError_t": "",
        ":3:hip_event.cpp :484 : 9 us: hipEventQuery: Returned hipErrorNotReady :": "",
        ":3:hip_memory.cpp :31 : 9 us: hipPointerGetAttributes: Returned hipErrorInvalidValue :": "",
        "cudaErrorIllegalAddress": "tier4:cuda_error",
        "Error code: 10": "tier4:rocm_error",
        "Error code: 0": "",
        "Error code: 0x0": "",
        "NCCL error in: ProcessGroup.cpp": "tier4:nccl_rccl_error",
        "Watchdog caught collective operation timeout: WorkNCCL": "tier4:collective_timeout",
        "loss: nan": "tier4:nan_signature",
        "Loss is NaN": "tier4:nan_signature",
        "{'train_loss': nan, 'epoch': 1}": "tier4:nan_signature",
        "loss=tensor(nan, device='cuda:0')": "tier4:nan_signature",
        "loss nanoseconds: 4": "",
    }
    assert fired_by_each(expected) == expected


def test_a_match_is_found_and_numbered_wherever_it_falls_in_a_long_log():
    megabyte = 1 << 20
    offsets = [16384 - 4, megabyte - 4, megabyte, 11 * megabyte + 3]
    for trial, offset in enumerate(offsets):
        write(f"{trial}.txt", ("x" * 63 + "\n") * (offset // 64) + " " * (offset % 64) + "HIP error: here\nafter\n")
    sweep("seq 1000; cat $AORTA_TRIAL.txt >&2", trials=len(offsets))
    for trial, offset in enumerate(offsets):
        (evidence,) = record(trial=trial)["aorta"]["evidence"]
        assert (evidence["source"], evidence["line"]) == ("stderr.log", offset // 64 + 1)
        assert evidence["text"].strip() == "HIP error: here"


def test_the_profilers_own_chatter_fails_nothing():
    env = {"ROCPROF_BIN": str(STAND_INS / "rocprofv3"), "STAND_IN_CHATTER": "Error code: 5 hipErrorNotFound"}
    sweep("[ $AORTA_TRIAL = 0 ] || echo 'Error code: 7' >&2", trials=2, collect=["rocprof"], env=env)
    assert "hipErrorNotFound" in (RUN / "default/trial_0/stderr.log").read_text()
    assert [fired(), fired(trial=1)] == [[], ["tier4:rocm_error"]]


def test_tier5_tries_every_match_against_its_condition():
    diverged = pattern(r"residual=(?P<r>\S+)", "float(capture['r']) > 0.5 or math.isnan(float(capture['r']))")
    expected = {
        "residual=0.1": "",
        "residual=0.1 residual=0.9": "custom:p",
        "residual=nan": "custom:p",
        "residual=?": "",
    }
    assert fired_by_each(expected, custom_patterns=[diverged]) == expected
    assert [result(trial=trial)["capture"] for trial in (0, 1)] == [{}, {"r": "0.9"}]


@pytest.mark.parametrize("regex", [r"\U0001F525 at\Z", r"\u00e9?\S at{,2}$", r"(?x) (?P<c>a) t (?P=c)?"])
def test_tier5_reads_pythons_spellings(regex):
    sweep("printf '\U0001f525 at' >&2", custom_patterns=[pattern(regex)])
    assert fired() == ["custom:p"]


def test_tier5_warns_informs_and_sees_how_the_command_ended():
    patterns = [
        {**pattern("rank (?P<rank>.)", on_match="info"), "id": "quiet"},
        {**pattern("(?i)RETRY", "exit_code == 0 and walltime_sec > 0 and peak_vram_mib == 0", on_match="warn")},
    ]
    sweep("echo rank 3 retry; exit $AORTA_TRIAL", trials=2, custom_patterns=patterns)
    assert (result()["verdict"], fired(), result()["capture"]) == ("pass", ["custom:p"], {"rank": "3"})
    assert fired(trial=1) == ["tier1:exit_nonzero"]


def test_tier5_a_pattern_can_be_required_for_a_pass():
    expected = {"PASS": "", "FAIL": "meta:missing_pass_signal"}
    assert fired_by_each(expected, custom_patterns=[pattern("(?m)^PASS$", required_for_pass=True)]) == expected


@pytest.mark.parametrize(
    "condition, message",
    [
        ("open('x')", "'open' cannot be called"),
        ("capture.keys", "unknown name 'capture.keys'"),
        ("capture['valeu'] == 'x'", "Did you mean 'value'?"),
        ("exitcode > 0", "unknown name 'exitcode'"),
        ("9 ** 9", "expected a value"),
        ("1 +" * 100 + "1", "at most 256 characters"),
    ],
)
def test_a_condition_is_checked_at_load(condition, message):
    done = sweep("true", custom_patterns=[pattern("(?P<value>x)", condition)], status=1)
    assert "custom_patterns[0].match.condition" in done.stderr and message in done.stderr


def test_a_regex_that_needs_too_much_work_is_neither_a_pass_nor_a_failure():
    done = sweep(f"echo {'a' * 60}!", custom_patterns=[pattern(r"(a+)+$")])
    assert (result()["verdict"], fired()) == ("error", ["meta:pattern_too_costly"])
    assert "nested repeats" in done.stderr


@pytest.mark.parametrize(
    "flags, keys, left",
    [
        ([], {}, ["tier1:exit_nonzero", "tier4:hip_error", "tier4:nan_signature", "custom:p"]),
        (["--disable-detector", "tier4"], {"disable_detector_tiers": [" TIER5"]}, ["tier1:exit_nonzero"]),
        (
            ["--disable-detector", "tier4:hip_error"],
            {"disable_detectors": ["custom:p", "tier1:exit_nonzero"]},
            ["tier4:nan_signature"],
        ),
    ],
)
def test_detectors_are_disabled_by_tier_or_id(flags, keys, left):
    sweep("echo loss=nan HIP error:; false", *flags, custom_patterns=[pattern("HIP")], **keys)
    assert fired() == left


def test_disabling_an_unknown_detector_is_an_error():
    assert "Did you mean 'tier2:hang'?" in sweep("true", "--disable-detector", "tier2:hung", status=1).stderr


GPU, HOST = "tier1:gpu_out_of_memory", "tier1:host_out_of_memory"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 372.53 GiB.", GPU),
        ("torch.OutOfMemoryError: HIP out of memory. Tried to allocate 2.00 GiB.", GPU),
        ("RESOURCE_EXHAUSTED: Out of memory while trying to allocate 400000000000 bytes.", GPU),
        ("what():  std::bad_alloc: cudaErrorMemoryAllocation: out of memory", GPU),
        ("RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate(handle)", GPU),
        ("DefaultCPUAllocator: can't allocate memory: you tried to allocate 4000000000000 bytes.", HOST),
        ("numpy._core._exceptions._ArrayMemoryError: Unable to allocate 7.28 TiB for an array", HOST),
        ("slurmstepd: error: Detected 1 oom_kill event in StepId=7.0.", HOST),
        ("ValueError: the memory format is unknown", "tier1:exit_nonzero"),
    ],
)
def test_running_out_of_memory_is_the_first_cause(line, cause):
    write("log", line)
    sweep("cat log >&2; exit 1")
    assert cells()["default"]["top_failure_detector_id"] == cause
    assert line in cells()["default"]["evidence"][0]["text"]


def test_a_real_allocation_that_fails_is_named():
    done = sweep(command=["/usr/bin/python3", "-c", "bytearray(1 << 60)"])
    assert f"1 of 1 trial failed ({HOST})" in done.stdout


def test_memory_that_a_program_got_by_without_fails_no_trial():
    sweep("echo CUDA out of memory, trying a smaller batch", "--strict")


@pytest.mark.parametrize(("ending", "cause"), [("kill -KILL $$", HOST), ("exit 1", "tier1:exit_nonzero")])
def test_a_kill_for_want_of_memory_counts_only_if_ours_was_killed(ending, cause):
    sweep(f"echo '3,9,5,-;Memory cgroup out of memory: Killed process 77 (python)' >> $AORTA_KERNEL_LOG; {ending}")
    assert cells()["default"]["top_failure_detector_id"] == cause


def test_list_patterns_shows_the_ids_that_can_be_disabled():
    ids = re.findall(r"(?m)^  (tier\d:\w+)$", aorta("sweep", "list-patterns", "--all").stdout)
    assert len(ids) == 30
    sweep("false", disable_detectors=ids)
    assert result()["capture"]["disabled_detectors"] == sorted(ids)


def test_reports_quote_the_line_and_say_whether_a_lower_rate_is_chance():
    shell = "echo start; [ $AORTA_TRIAL -ge {fails} ] || echo 'step 7 loss: nan'"
    sweep(shell, params={"fails": [8, 6, 0]}, trials=10)
    page = (RUN / "matrix.md").read_text()
    assert "step 7 loss: nan" in page and "fails_8/trial_0/stdout.log" in page
    baseline, similar, cured = cells().values()
    assert (baseline["failure_rate"], baseline["top_failure_detector_id"]) == (0.8, "tier4:nan_signature")
    # Wilson's interval for 8 of 10, and Fisher's exact test against it.
    assert baseline["failure_rate_ci"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    assert (similar["failure_rate_differs"], cured["failure_rate_differs"]) == (False, True)
    assert similar["failure_rate_p"] == pytest.approx(0.62848, abs=1e-5)
