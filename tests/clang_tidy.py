"""Run clang-tidy on every file of a build tree's compile database, largest first."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
tree = sys.argv[1]
files = {entry["file"] for entry in json.loads(Path(tree, "compile_commands.json").read_text())}
# Older versions run every check on the system headers too, which takes four times as long.
tidy = ["clang-tidy-22", "--quiet", f"--config-file={SOURCE}/.clang-tidy"]
# The database has GCC's flags.
jobs = [[*tidy, "-p", tree, "--extra-arg=-Wno-unknown-warning-option", file] for file in files]
jobs.sort(key=lambda job: "unity_" not in job[-1])
# These are compiled by the tests, and by users, and so are in no database.
for pattern, standard in [("*.c", "c99"), ("*.cpp", "c++17")]:
    for file in SOURCE.glob(f"sdk/starters/{pattern}"):
        jobs.append([*tidy, str(file), "--", f"-std={standard}", f"-I{SOURCE}/sdk/include"])


def passes(job):
    done = subprocess.run(job, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout, done.stderr, flush=True)
    return done.returncode == 0


with ThreadPoolExecutor(os.cpu_count()) as pool:
    sys.exit(0 if all(list(pool.map(passes, jobs))) else 1)
