"""Takes what a release promises into tests/frozen, for test_frozen.py to hold later versions to.

python3 tests/e2e/freeze.py abi    the C headers and their layout, as MAJOR.MINOR/
python3 tests/e2e/freeze.py run    a small run directory, as run-FORMAT/
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import PREFIX, RUN, SOURCE, STAND_INS, load, script, sweep, trace, write

FROZEN = SOURCE / "tests/frozen"


def code_of(include):
    text = "".join(path.read_text() for path in sorted(include.glob("aorta/*.h")))
    return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)


def structs(include):
    """Each struct's declarations, in order."""
    bodies = re.findall(r"struct (\w+) \{(.*?)\}", code_of(include), re.DOTALL)
    return {name: [" ".join(field.split()) for field in body.split(";")[:-1]] for name, body in bodies}


def layout(include):
    """Every size, offset and constant, as the C compiler sees them."""
    lines = []
    for name, declarations in structs(include).items():
        lines.append(f'printf("{name} %zu\\n", sizeof({name}));')
        for declaration in declarations:
            field = (re.search(r"\(\*(\w+)\)", declaration) or re.search(r"(\w+)(\[\d+\])?$", declaration))[1]
            lines.append(
                f'printf("{name}.{field} %zu+%zu\\n", offsetof({name}, {field}), sizeof((({name}*)0)->{field}));'
            )
    for name, value in re.findall(r'#define (AORTA_\w+) +([-("\d])', code_of(include)):
        lines.append(f'printf("{name} %s\\n", {name});' if value == '"' else f'printf("{name} %d\\n", (int){name});')
    with tempfile.TemporaryDirectory() as folder:
        source = "#include <aorta/plugin.h>\n#include <stdio.h>\nint main(void) {" + "\n".join(lines) + "}"
        subprocess.run(["cc", "-I", include, "-xc", "-", "-o", f"{folder}/layout"], input=source.encode(), check=True)
        return subprocess.check_output(f"{folder}/layout", text=True)


def as_table(text):
    return dict(line.split(" ", 1) for line in text.splitlines())


def abi_version(table):
    return f"{table['AORTA_ABI_MAJOR']}.{table['AORTA_ABI_MINOR']}"


def freeze_abi():
    text = layout(PREFIX / "include")
    folder = FROZEN / abi_version(as_table(text))
    shutil.copytree(PREFIX / "include/aorta", folder / "aorta", ignore=shutil.ignore_patterns("*.hpp"))
    write(folder / "layout.txt", text)


def run_small_sweep():
    """Two cells, of which the second has a gemm that is twice as slow. A third fails."""
    write("fast/1_kernel_trace.csv", trace([("gemm", 1000), ("gemm", 1000), ("relu", 100)]))
    write("slow/1_kernel_trace.csv", trace([("gemm", 2000), ("gemm", 2000), ("relu", 100)]))
    script("work", 'echo rate=$1; test "$AORTA_CELL" != broken')
    cells = [
        {"name": name, "env": {"STAND_IN_FILES": name}, "params": {"rate": rate}}
        for name, rate in [("fast", 20), ("slow", 10), ("broken", 0)]
    ]
    sweep(
        env={"PATH": f"{STAND_INS}:/usr/bin:/bin"},
        trials=3,
        command=["./work", "{rate}"],
        cells=cells,
        collect=["rocprofv3"],
        report=["json"],
        metrics={"rate": {"regex": r"rate=(\d+)", "better": "higher"}},
    )


def without_this_machine(folder, host, others=None):
    """Rewrite the files below `folder`, which were made in the working directory on `host`."""
    neutral = {Path.cwd(): "/project", STAND_INS: "/usr/bin", PREFIX: "/usr", host["kernel_release"]: "6.1.0"}
    neutral |= {f'"{socket.gethostname()}"': '"node7"', host["cpu"]: "CPU", **(others or {})}
    for path in filter(Path.is_file, folder.rglob("*")):
        text = path.read_text()
        for own, replacement in neutral.items():
            text = text.replace(str(own), replacement)
        path.write_text(text)


def freeze_run():
    os.environ.clear()
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        run_small_sweep()
        without_this_machine(RUN, load(RUN / "host_env.json")["host"])
        shutil.copytree(RUN, FROZEN / f"run-{load(RUN / 'run.json')['aorta_version'].rpartition('.')[0]}")


if __name__ == "__main__":
    {"abi": freeze_abi, "run": freeze_run}[sys.argv[1]]()
