"""Launchers for the tests and benchmarks of ranks. The real ones are kept to the loopback interface."""

import os
import shutil

import pytest
from harness import STAND_INS, script, trace, write
from slurm_cluster import free_ports


def mpirun(ranks):
    if not shutil.which("ompi_info") or not shutil.which("mpirun"):
        pytest.skip("Open MPI is not installed")
    return f"mpirun --allow-run-as-root --oversubscribe --bind-to none --mca oob_tcp_if_include lo -n {ranks}"


def torchrun(ranks):
    python = os.environ.get("AORTA_TORCH_PYTHON")
    program = shutil.which("torchrun", path=os.path.dirname(python) if python else None)
    if not program:
        pytest.skip("there is no torchrun beside AORTA_TORCH_PYTHON or, without that, on PATH")
    return f"{program} --nproc_per_node {ranks} --master_addr 127.0.0.1 --master_port {free_ports(1)[0]}"


def shell_launcher(size, started=None):
    """Starts these ranks of `size`, and forwards no variable but PATH, as if they were on other hosts."""
    body = f"""for rank in {" ".join(map(str, range(size) if started is None else started))}; do
  env -i PATH="$PATH" RANK=$rank WORLD_SIZE={size} STAND_IN_FILES=files/$rank "$@" & pids="$pids $!"
done
for pid in $pids; do wait $pid || status=$?; done
exit ${{status:-0}}"""
    return script("launch", body)


def profiled(*launches_by_rank):
    """Recipe keys under which the stand-in for rocprofv3 records these launches in the ranks of shell_launcher."""
    for rank, launches in enumerate(launches_by_rank):
        os.makedirs(f"files/{rank}", exist_ok=True)
        if launches:
            write(f"files/{rank}/1_kernel_trace.csv", trace(launches))
    return {"collect": ["rocprofv3"], "env": {"PATH": f"{STAND_INS}:{os.environ['PATH']}"}}
