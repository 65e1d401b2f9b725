"""The Python hook behind --operators, with stand-ins for the libraries. test_gpu.py runs it with the real ones."""

import sys

from harness import RUN, sweep, write


def output_with_hook(program):
    """The stdout and stderr of a Python program, whose own PYTHONPATH is the folder lib."""
    command = [sys.executable, str(write("program.py", program))]
    sweep(None, "--strict", "--operators", command=command, env={"PYTHONPATH": "lib"})
    return [(RUN / f"default/trial_0/{name}.log").read_text() for name in ("stdout", "stderr")]


def test_the_programs_own_sitecustomize_still_runs_and_nothing_is_imported_early():
    write("lib/sitecustomize.py", "print('mine')")
    write("lib/torch.py", "print('torch was imported')")
    assert output_with_hook("import sitecustomize; print(sitecustomize.__file__[-20:])") == [
        "mine\nlib/sitecustomize.py\n",
        "",
    ]


def test_a_pytorch_that_cannot_be_hooked_still_runs():
    write("lib/torch.py", "answer = 42")
    stdout, stderr = output_with_hook("import torch; print(torch.answer)")
    assert stdout == "42\n"
    assert stderr.startswith("aorta hook: some operators will have no range")


def test_a_triton_launch_is_inside_a_range_even_when_it_raises():
    write("lib/triton/__init__.py", "")  # or an installed Triton comes first
    write(
        "lib/triton/runtime/jit.py", "class JITFunction:\n fn = abs\n def run(self, x): print('launch'); return 1 / x"
    )
    program = """import sys
from types import SimpleNamespace as Space
nvtx = Space(range_push=print, range_pop=lambda: print("pop"))
sys.modules["torch"] = Space(cuda=Space(is_initialized=lambda: True, nvtx=nvtx))
from triton.runtime.jit import JITFunction
assert JITFunction().run(x=2) == 0.5
try:
    JITFunction().run(0)
except ZeroDivisionError:
    print("raised")
"""
    assert output_with_hook(program) == ["triton.JITFunction.abs\nlaunch\npop\n" * 2 + "raised\n", ""]
