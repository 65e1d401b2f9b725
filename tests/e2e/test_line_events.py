"""How the hook follows a program's lines. It has one way for Python 3.12 and later, and one for earlier versions."""

import subprocess
import sys

import pytest
from harness import PREFIX
from test_torch_recording import PYTHON

# Functions whose names begin with "users" are followed, and the lines of each only three times.
FOLLOWING = f"""import collections, sys
sys.dont_write_bytecode = True
sys.path.append({str(PREFIX / "share/aorta/python")!r})
from aorta_hook.line_events import LineEvents
class Follower:
    lines = collections.Counter()
    def wants_calls(self, code):
        return code.co_name.startswith("users")
    def wants_lines(self, code):
        return self.wants_calls(code) and self.lines[code] < 3
    def on_call(self, frame):
        print(frame.f_code.co_name, end="( ")
    def on_line(self, frame, line):
        self.lines[frame.f_code] += 1
        print(line - frame.f_code.co_firstlineno, end=" ")
    def leave(self, frame):
        print(end=") ")
events = LineEvents(Follower())
"""


@pytest.fixture(params=[sys.executable, PYTHON], ids=["the tests' Python", "PyTorch's Python"])
def following(request):
    if not request.param:
        pytest.skip("AORTA_TORCH_PYTHON is not set")
    return lambda program: subprocess.check_output([request.param, "-c", FOLLOWING + program], text=True).strip()


def test_each_way_into_and_out_of_a_function_is_told_for_one_thread(following):
    program = """import threading
def users_batches():
    yield 1
    raise ValueError
def users_long():
    first = 1
    second = 2
    third = 3
    return 4
def library():
    try:
        list(users_batches())
    except ValueError:
        users_long()
        users_long()
events.start()
elsewhere = threading.Thread(target=users_long)
elsewhere.start(), elsewhere.join()
library()
events.stop()
library()"""
    assert following(program) == "users_batches( 1 ) users_batches( 2 ) users_long( 1 2 3 ) users_long( )"


def test_a_librarys_code_and_the_programs_own_profiler_are_left_alone(following):
    program = """import cProfile, dis
def library():
    return 1
events.start()
with cProfile.Profile():
    library()
library()
steps = dis.get_instructions(library, **({"adaptive": True} if sys.version_info >= (3, 11) else {}))
print([each.opname for each in steps if "INSTRUMENTED" in each.opname])"""
    assert following(program) == "[]"
