"""Does the imports at the top of the script early, and then holds the process until aorta gives it its turn.

The script itself has not begun, so it runs as it always does, and finds those modules loaded. Only libraries that are
known to import quietly are loaded, and only up to the first statement that could do anything else, such as set a
variable. core/trial/ahead/held_start.cpp is the other side.
"""

from __future__ import annotations

import ast
import glob
import importlib
import os
import re
import sys

QUIET_LIBRARIES = frozenset(
    "PIL accelerate datasets diffusers einops lightning matplotlib numpy pandas peft pytorch_lightning safetensors "
    "scipy sklearn tiktoken timm tokenizers torch torchaudio torchvision tqdm transformers yaml".split()
)
NOISY_MODULES = frozenset({"__hello__", "antigravity", "idlelib", "readline", "this", "tkinter", "turtle"})
GPU_DEVICES = ("/dev/nvidia", "/dev/kfd", "/dev/dxg")
DEEPEST_OWN_IMPORT = 3
MOST_OWN_FILES = 200
# Any mention of the environment that is not plainly a reading.
SETS_A_VARIABLE = re.compile(rb"putenv|dotenv|(?<!in os\.)environb?\b(?!\.get\(|\[[^][]*\](?!\s*\+?=(?!=)))")
IMPORTED_NAME = re.compile(rb"(?:\bimport|\bfrom|,)\s+(\w+)")


def own_file(name: str, folder: str) -> str | None:
    """Of a module beside the script, which would hide a library of that name."""
    stem = os.path.join(folder, name)
    paths = (stem + ".py", os.path.join(stem, "__init__.py"), stem)
    return next((path for path in paths if os.path.exists(path)), None)


def may_set_variables(path: str, folder: str, seen: set[str]) -> bool:
    """Whether this file may, or one of the script's own that it imports."""
    seen.add(path)
    with open(path, "rb") as file:
        source = file.read()
    if SETS_A_VARIABLE.search(source) or len(seen) > MOST_OWN_FILES:
        return True
    for name in set(IMPORTED_NAME.findall(source)):
        stem = os.path.join(glob.escape(folder), name.decode())
        for own in glob.glob(stem + ".py") + glob.glob(stem + "/**/*.py", recursive=True):
            if own not in seen and may_set_variables(own, folder, seen):
                return True
    return False


def import_early(name: str, members: list[str], folder: str, depth: int) -> bool:
    """False if the script must be left to do this import, and all that follows it."""
    top = name.partition(".")[0]
    own = own_file(top, folder)
    if own is not None:
        if own.endswith(".py") and depth < DEEPEST_OWN_IMPORT:
            import_what_opens(own, folder, depth + 1)
        return False
    if top in NOISY_MODULES or not (top in QUIET_LIBRARIES or top in sys.stdlib_module_names):
        return False
    importlib.__import__(name, fromlist=members)
    return True


def import_what_opens(path: str, folder: str, depth: int = 0) -> None:
    with open(path, "rb") as file:
        source = file.read()
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            goes_on = all(import_early(alias.name, [], folder, depth) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and statement.level == 0:
            goes_on = import_early(statement.module, [alias.name for alias in statement.names], folder, depth)
        else:
            goes_on = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not goes_on:
            break
    # PyTorch loads this for its first optimizer, which takes as long again. It reads variables as it loads.
    if depth == 0 and "torch" in sys.modules and b"optim" in source and not may_set_variables(path, folder, set()):
        importlib.import_module("torch._dynamo")


def has_opened_a_gpu() -> bool:
    paths = (os.path.realpath(entry.path) for entry in os.scandir("/proc/self/fd"))
    return any(path.startswith(GPU_DEVICES) for path in paths)


def hides_a_loaded_module(folder: str, loaded: set[str]) -> bool:
    """A library's own imports would have found the script's neighbours first."""
    found = (own_file(name, folder) for name in loaded & {name.partition(".")[0] for name in os.listdir(folder)})
    return any(path is not None and path.endswith(".py") for path in found)


def import_cleanly(script: str) -> bool:
    folder = os.path.dirname(os.path.realpath(script))
    before = set(sys.modules)
    try:
        import_what_opens(script, folder)
    except Exception:
        return False  # the script will meet the same error, and must do so in its own words
    return not has_opened_a_gpu() and not hides_a_loaded_module(folder, set(sys.modules) - before)


def import_and_hold() -> None:
    folder = os.environ.pop("AORTA_HOLD_FOLDER")
    started = os.path.join(folder, "started")
    is_first_start = not os.path.exists(started)
    variables = dict(os.environ, AORTA_HOLD_FOLDER=folder)
    os.close(os.open(started, os.O_CREAT))
    if is_first_start and hasattr(sys, "orig_argv") and not import_cleanly(sys.argv[0]):
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], variables)
    os.close(os.open(os.path.join(folder, "held"), os.O_CREAT))
    os.close(os.open(os.path.join(folder, "go"), os.O_RDONLY))
