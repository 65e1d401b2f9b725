"""How the hook follows a program's lines. It has one way for Python 3.12 and later, and one for earlier versions."""

import subprocess
import sys

import pytest
from harness import PREFIX
from test_torch_recording import PYTHON

# Functions whose names begin with "users" are followed. A line is hot from its third turn.
FOLLOWING = f"""import collections, sys
sys.dont_write_bytecode = True
sys.path.append({str(PREFIX / "share/aorta/python")!r})
from aorta_hook.line_events import LineEvents
class Follower:
    turns = collections.Counter()
    def wants_calls(self, code):
        return code.co_name.startswith("users")
    wants_lines = wants_calls
    def called(self, frame):
        print(frame.f_code.co_name, end="( ")
    def reached(self, frame, line):
        self.turns[line] += 1
        print(line and line - frame.f_code.co_firstlineno, end=" ")
        return self.turns[line] >= 3
    def lose_lines(self, code):
        pass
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
def users_short():
    return 1
def library():
    try:
        list(users_batches())
    except ValueError:
        users_short()
events.start()
elsewhere = threading.Thread(target=users_short)
elsewhere.start(), elsewhere.join()
library()
events.stop()
library()"""
    assert following(program) == "users_batches( 1 ) users_batches( 2 ) users_short( 1 )"


def test_what_follows_a_hot_loop_is_not_put_on_the_loop(following):
    program = """def users_loop():
    for turn in range(1000):
        total = turn
    return total
events.start()
users_loop(), users_loop()
print(hasattr(sys, "monitoring"))"""
    assert following(program) in (
        "users_loop( 1 2 1 2 1 2 3 ) users_loop( 1 2 1 3 ) True",  # a loop reaches its first line in two ways
        "users_loop( 1 2 1 2 1 None ) users_loop( 1 None ) False",
    )


def test_a_hot_function_of_another_thread_is_soon_left_alone(following):
    program = """import threading
asked = []
Follower.wants_calls = lambda self, code: asked.append(code.co_name) or code.co_name == "users_short"
def users_short():
    return 1
events.start()
elsewhere = threading.Thread(target=lambda: [users_short() for _ in range(50_000)])
elsewhere.start(), elsewhere.join()
print(asked.count("users_short"))"""
    assert int(following(program)) < 5000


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
