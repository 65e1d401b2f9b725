"""`aorta check-gpu`, with stand-ins for the profilers, the compiler and the payload."""

import os
import signal
import socket
from pathlib import Path

import pytest
from harness import STAND_INS, aorta, is_alive, lines, script, start, trace, wait_until, write

GEMM = ("sgemm_tiled", 2_000_000)
PAYLOAD = 'test "$*" = "4096 20" && echo mean_kernel_ms=2.05'
V2_HEADER = "Dispatch_ID,GPU_ID,Queue_ID,PID,TID,Grid_Size,Workgroup_Size,Kernel_Name,Start_Timestamp,End_Timestamp\n"


@pytest.fixture(autouse=True)
def stand_ins(monkeypatch):
    monkeypatch.setenv("PATH", f"{Path('bin').absolute()}:{STAND_INS}:{os.environ['PATH']}")
    monkeypatch.setenv("STAND_IN_FILES", str(Path("files").absolute()))
    write("files/1_kernel_trace.csv", trace([("__amd_rocclr_copyBuffer", 9_000_000)] + [GEMM] * 23))
    script("payload", PAYLOAD)


def check(*flags, status=0):
    return aorta("check-gpu", "--collect", "rocprofv3", *flags, status=status).stdout


def test_the_known_answers_pass_and_the_report_names_no_host():
    report = check("--payload", "payload")
    assert "PASS  23 dispatches of sgemm_tiled, expected 23" in report
    assert "PASS  2.000 ms a dispatch, and 2.050 ms by the payload's own clock: -2.4%" in report
    assert report.endswith("Result: passed\n")
    assert socket.gethostname() not in report.split()
    aorta("bundle", "aorta_gpu_check/rocprofv3")


def test_ctrl_c_ends_the_sweep_and_its_payload():
    running = start(
        "check-gpu", "--collect", "rocprofv3", "--payload", script("payload", "echo $$ > pid; exec sleep 100")
    )
    wait_until(lambda: lines("pid"))
    running.send_signal(signal.SIGINT)
    assert "interrupted" in running.communicate(timeout=60)[1] and running.returncode == 1
    assert not is_alive(lines("pid")[0])
    assert not Path("aorta_gpu_check/rocprofv3/.aorta-probe.lock").exists()


def test_rocprofv2_is_checked_too():
    Path("files/1_kernel_trace.csv").unlink()
    rows = [f"{n},1,1,7,7,1024,256,sgemm_tiled.kd,{n * 3_000_000},{n * 3_000_000 + 2_000_000}\n" for n in range(1, 24)]
    write("files/results_1.csv", V2_HEADER + "".join(rows))
    report = aorta("check-gpu", "--collect", "rocprofv2", "--payload", "payload").stdout
    assert "PASS  23 dispatches" in report
    assert "rocprofv3" not in report


@pytest.mark.parametrize(
    ("launches", "payload", "complaint"),
    [
        ([GEMM] * 22, PAYLOAD, "FAIL  22 dispatches of sgemm_tiled, expected 23"),
        ([], PAYLOAD, "FAIL  0 dispatches"),
        ([("sgemm_tiled", 2_300_000)] * 23, PAYLOAD, "FAIL  2.300 ms a dispatch"),
        ([("sgemm_tiled", 2_000)] * 23, PAYLOAD, "-99.9%, expected within 10%"),
        ([GEMM] * 23, "true", "FAIL  the payload printed no time"),
        ([GEMM] * 23, "echo no GPU is available >&2; exit 2", "        no GPU is available"),
    ],
)
def test_a_wrong_answer_fails_though_an_earlier_check_passed(launches, payload, complaint):
    check("--payload", "payload")
    write("files/1_kernel_trace.csv", trace(launches))
    report = check("--payload", script("payload", payload), status=1)
    assert complaint in report
    assert report.endswith("Result: FAILED\n")


def test_the_payload_is_built_from_the_installed_source():
    script(
        "bin/hipcc", 'cd "${3%/*}" && grep -q sgemm_tiled "$3" && test -f ../common/gpu.hpp && cp $OLDPWD/payload $5'
    )
    assert "PASS  build the payload with" in check()
    script("bin/hipcc", "echo cannot find the device library; exit 1")
    assert "        cannot find the device library" in check(status=1)


def test_a_missing_profiler_is_never_a_pass(monkeypatch):
    monkeypatch.setenv("ROCPROF_BIN", "absent")
    assert "FAIL  ROCPROF_BIN is 'absent'" in check(status=1)
    assert "rocprofv3, rocprofv2" in aorta("check-gpu", "--collect", "timing", status=2).stderr
    if not Path("/dev/nvidiactl").exists():
        assert "SKIP  ROCPROF_BIN is 'absent'" in aorta("check-gpu", status=1).stdout
