"""The proton collector, with a stand-in for Triton that runs the script and writes a given profile."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from harness import RUN, analyze, aorta, metrics, recipe, record, result, totals, write

pytestmark = pytest.mark.usefixtures("no_device_masks")

# Like Triton's own, from 3.4 to 3.6: it drops the status of its target, and --mode.
FRONT_END = """
import argparse, runpy, shutil, sys
from .profile import start
parser = argparse.ArgumentParser()
for flag in ("-n", "-b", "--context", "--data", "--mode", "-k"):
    parser.add_argument(flag)
parser.add_argument("target", nargs=argparse.REMAINDER)
options = parser.parse_args()
start(options.n, backend=options.b)
sys.argv = options.target
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
except Exception as e:
    print(f"An error occurred while executing the script: {e}")
shutil.copy("given.json", options.n + ".hatchet")
"""


def node(name, *children, **metrics):
    named = {key if key == "count" else f"time ({key})": value for key, value in metrics.items()}
    return {"frame": {"name": name, "type": "function"}, "metrics": named, "children": list(children)}


def profile(*nodes):
    return json.dumps([node("ROOT", *nodes, count=0, ns=0), {"CUDA": {"0": {"arch": "90"}}}])


PROFILE = profile(
    node("step", node("add", count=3, ns=3000), node("mul", count=1, us=5), count=4, ns=8000),
    node("add", count=2, ms=0.004),
)


def run(options, *command, dry=False, status=0, env=None):
    write("site/triton/__init__.py", "")  # or an installed Triton comes first
    write("site/triton/profiler/proton.py", FRONT_END)
    write("site/triton/profiler/profile.py", "def start(name, backend, mode=None): open('mode', 'w').write(str(mode))")
    arguments = ["--recipe", recipe(collect={"proton": options}), *["--dry-run"] * dry, "--", *command]
    return aorta("sweep", "run", *arguments, status=status, env={"PYTHONPATH": "site", **(env or {})})


def planned(options, *command, env=None):
    line = re.search(r"run: (.*)", run(options, *command, dry=True, env=env).stdout)[1]
    return re.sub(r"\S+/aorta_proton.py ", "", line).replace(
        str(Path.cwd() / RUN / "default/_subprocess/trial_d0_m0_t0/proton"), "DIR"
    )


def test_a_script_gives_upstreams_metrics():
    write("given.json", PROFILE)
    run({}, sys.executable, "-u", write("app.py", "import sys; print(sys.argv)"), "-n", "a b")
    assert (RUN / "default/trial_0/stdout.log").read_text() == "['app.py', '-n', 'a b']\n"
    found = {name[7:]: value for name, value in metrics().items() if name.startswith("proton_")}
    assert os.listdir(found.pop("artifact_dir")) == ["proton.hatchet"]
    assert found == {"kernel_count": 6, "gpu_time_ms": 0.012, "top_kernel_ms": 0.007, "top_kernels": ["add", "mul"]}


@pytest.mark.parametrize(
    ("text", "flags", "code"),
    [
        ("def test(): assert False", ["-m", "pytest"], 1),
        ("def test(): pass", ["-m", "pytest"], 0),
        ("raise ValueError", [], 1),
        ("raise SystemExit(7)", [], 7),
        ("raise SystemExit", [], 0),
    ],
)
def test_the_status_and_the_profile_both_survive_the_front_end(text, flags, code):
    write("given.json", PROFILE)
    run({}, sys.executable, *flags, write("test_it.py", text))
    assert (result()["exit_code"], metrics()["proton_kernel_count"]) == (code, 6)


def test_the_mode_reaches_proton():
    write("given.json", PROFILE)
    run({"backend": "cupti", "backend_mode": "pcsampling"}, sys.executable, write("app.py", ""))
    assert Path("mode").read_text() == "pcsampling"


def test_mode_env_leaves_the_command_alone():
    write("given.json", profile(node("add", ns=5000)))
    shell = 'env | grep ^AORTA_PROTON_ | sort; cp given.json "$AORTA_PROTON_NAME.hatchet"'
    run({"mode": "env", "backend": "roctracer", "hook": "triton"}, "sh", "-c", shell)
    text = (RUN / "default/trial_0/stdout.log").read_text().replace(metrics()["proton_artifact_dir"], "D")
    expected = "BACKEND=roctracer CONTEXT=shadow DATA=tree DIR=D HOOK=triton NAME=D/proton"
    assert text.replace("AORTA_PROTON_", "").split() == expected.split()
    assert metrics()["proton_gpu_time_ms"] == 0.005 and "proton_kernel_count" not in metrics()


def test_a_trace_gives_files_and_a_note():
    run({"mode": "env", "data": "trace"}, "true")
    assert "proton_gpu_time_ms" not in metrics() and "no metrics" in record()["aorta"]["notes"][0]


def test_the_arguments():
    start = "-m triton.profiler.proton -n DIR/proton"
    plain = f"{start} --context shadow --data tree"
    assert planned({}, "python3.12", "-B", "app.py", "-u") == f"python3.12 -B {plain} app.py -u"
    for spelling in (["-m", "pytest"], ["-mpytest"]):
        assert planned({}, "python", *spelling, "-q") == f"python {plain} pytest -q"
    write("bin/pytest", "#!/opt/venv/bin/python3\n").chmod(0o755)
    assert planned({}, "bin/pytest", "-q") == f"/opt/venv/bin/python3 {plain} pytest -q"
    assert planned({}, "python", "a.py", env={"AORTA_PROTON_PYTHON": "/my/python"}) == f"/my/python {plain} a.py"
    options = {"backend": "instrumentation", "granularity": "warp", "hook": "triton", "context": "python"}
    assert planned(options, "python", "a.py") == (
        f"python {start} -b instrumentation --context python --data tree --mode default:granularity=warp -k triton a.py"
    )


@pytest.mark.parametrize(
    ("backend", "masks", "prefix"),
    [
        ("auto", {"HIP": "1"}, "env -u HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES=1 "),
        ("auto", {"HIP": ""}, "env -u HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES= "),
        ("auto", {"CUDA": "1"}, ""),
        ("auto", {"CUDA": "1", "ROCR": "2"}, "env -u CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES=2 "),
        ("rocprofiler", {"CUDA": "1"}, "env -u CUDA_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES=1 "),
        ("cupti", {"HIP": "1"}, ""),
    ],
)
def test_device_masks_move_only_on_amd(backend, masks, prefix):
    env = {f"{layer}_VISIBLE_DEVICES": value for layer, value in masks.items()}
    assert planned({"backend": backend}, "python", "a.py", env=env).startswith(prefix + "python ")


@pytest.mark.parametrize(
    ("options", "command", "message"),
    [
        ({}, ["true"], "use mode 'env'"),
        ({}, [sys.executable, "-m", "json.tool"], "use mode 'env'"),
        ({}, [sys.executable, "-c", "pass"], "use mode 'env'"),
        ({"backend": "roctracer"}, [sys.executable, "a.py"], "use mode 'env'"),
        ({"granularity": "warp"}, [sys.executable, "a.py"], "need backend: instrumentation"),
        ({"backend": "roctracer", "mode": "env", "backend_mode": "pcsampling"}, ["true"], "does not work with"),
    ],
)
def test_what_cannot_work_is_refused_before_the_first_trial(options, command, message):
    assert message in run(options, *command, status=1).stderr
    assert not RUN.exists()


def test_a_python_without_triton_is_named():
    python = write("python3", "#!/bin/sh\nexit 1\n").absolute()
    python.chmod(0o755)
    assert f"{python} has no Triton" in run({}, python, "a.py", status=1).stderr


@pytest.mark.parametrize("other", ["rocprofv3", "rocprofv2", "cupti"])
def test_two_collectors_cannot_share_a_gpu(other):
    message = aorta("sweep", "run", "--collect", f"proton,{other}", "--", "python3", "a.py", status=1).stderr
    assert "cannot be used together" in message and "'proton'" in message and f"'{other}'" in message


def test_profiles_of_ranks_add_up_and_bad_ones_are_named():
    write("out/0.hatchet", PROFILE)
    write("out/1.hatchet", profile(node("mul", count=1, ns=1), node("bad", ns=-1), node("worse", ns="soon")))
    write("out/2.hatchet", PROFILE[:50])
    summary = analyze("out")
    assert totals(summary) == {"add": (5, 7000), "mul": (2, 5001)}
    assert "1.hatchet: 2 kernels skipped" in summary["warnings"][0] and "2.hatchet" in summary["warnings"][1]
    assert "2.hatchet" in aorta("analyze", "out/2.hatchet", status=1).stderr
