import fcntl
import os
from pathlib import Path

import pytest

pytest.register_assert_rewrite("harness")

for name in ("AORTA_CORPUS_DIR", "AORTA_UPSTREAM"):
    if os.environ.get(name):
        os.environ[name] = str(Path(os.environ[name]).absolute())


@pytest.fixture(autouse=True)
def clean_room(tmp_path, monkeypatch):
    """Each test has a folder of its own, and sees none of the user's settings or the machine's kernel log."""
    work = tmp_path / "work"
    (work / ".git").mkdir(parents=True)
    monkeypatch.chdir(work)
    (tmp_path / "kernel.log").touch()
    monkeypatch.setenv("AORTA_KERNEL_LOG", str(tmp_path / "kernel.log"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for name in ("AORTA_PLUGIN_PATH", "ROCPROF_BIN", "HSA_XNACK", "OMP_NUM_THREADS", "NO_COLOR", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def no_device_masks(monkeypatch):
    for layer in ("HIP", "CUDA", "ROCR"):
        monkeypatch.delenv(f"{layer}_VISIBLE_DEVICES", raising=False)


@pytest.fixture
def gpu_turn(request, tmp_path_factory):
    """Tests that count launches may share the GPU. One that takes times or counters has it alone."""
    if not os.path.exists("/dev/nvidiactl"):
        pytest.skip("needs an NVIDIA GPU")
    with open(tmp_path_factory.getbasetemp().parent / "gpu.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if request.node.get_closest_marker("alone") else fcntl.LOCK_SH)
        yield
