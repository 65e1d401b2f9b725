"""Git repositories whose commits have known effects."""

import subprocess
from pathlib import Path

from harness import script, write

MS = {"metrics": {"ms": {"regex": r"ms=(\S+)", "better": "lower"}}}
# The time in the file that the build made, with up to 1% of noise.
BENCH = """n=$(echo $AORTA_CELL $AORTA_TRIAL $NIGHT | cksum | cut -c1-6)
. ./built
awk -v n=$n -v ms=$ms 'BEGIN { print "ms=" ms * (0.99 + n % 997 / 50000) }'"""
BUILD = {"setup": ["sh", "-c", "cat *.src > built && sh -n built"], "command": ["./bench"], **MS}


def git(*words, folder="."):
    settings = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"]
    done = subprocess.run(["git", "-C", folder, *settings, *words], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(subject, folder=".", **sources):
    for name, text in sources.items():
        write(Path(folder, f"{name}.src"), text + "\n")
    git("add", "--", "*.src", folder=folder)
    git("commit", "-q", "--allow-empty", "-m", subject, folder=folder)
    return git("rev-parse", "HEAD", folder=folder)


def start_history(bench=BENCH):
    git("init", "-q", "-b", "main")
    script("bench", bench)
    git("add", "bench")
    return commit("start", a="ms=100")


def line_of_commits(count, **changes):
    """The hashes of the start and of that many commits. `at_5="ms=120"` is the source from the fifth on."""
    hashes = [start_history()]
    for number in range(1, count + 1):
        change = changes.get(f"at_{number}")
        hashes.append(commit(f"change {number}", **({"a": change} if change else {})))
    return hashes
