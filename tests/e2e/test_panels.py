"""The metrics of rocprof-compute's panels: on a made-up workload, and against that tool's own report.

The second needs the corpus, and rocprof-compute 3.3 on PATH. With -s it prints how many values it compared.
"""

import csv
import functools
import json
import math
import re
import shutil
import subprocess
import zlib
from itertools import zip_longest
from pathlib import Path

import pytest
from harness import analyze, aorta, corpus, write
from panel_rows import DIFFERENT, LEFT_OUT, OTHER_TITLES, PEAK_OF, PER_CHANNEL, ZERO_FOR_NOTHING

ARCHITECTURES = ["gfx908", "gfx90a", "gfx942", "gfx950"]
SECTIONS = [2, 3, 5, 6, 7, 10, 11, 12, 13, 14, 15, 16, 17, 18]


@functools.cache
def defined(architecture, *flags):
    return json.loads(aorta("metrics", architecture, *flags, "--format", "json").stdout)["metrics"]


def plain(title):
    return re.sub("[^a-z0-9]+", "_", title.lower()).strip("_")


def write_table(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def read_table(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def test_no_definition_replaces_another():
    tomllib = pytest.importorskip("tomllib")
    folder = Path(__file__).parents[2] / "core/measure/counters/definitions"
    written = [each for path in folder.glob("cdna*.toml") for each in tomllib.loads(path.read_text()).get("metric", [])]
    ids = [each.get("id", plain(each["title"])) for each in written]
    assert sorted(ids) == sorted({each["id"] for name in ARCHITECTURES for each in defined(name)})


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_every_section_selects_described_metrics(architecture):
    assert [each["id"] for each in defined(architecture) if not each["description"].endswith(".")] == []
    for section in SECTIONS:
        assert defined(architecture, "--block", section), section


# Two dispatches, of 1,000 and 3,000 ns, that each count this. The GPU has 2 dies, 4 engines and 10 CUs at 2 GHz.
# So a dispatch has 2,000 cycles and 20,000 CU cycles, and a count over time is the count / 2,000 ns.
COUNTS = """
    GRBM_GUI_ACTIVE=4000 GRBM_SPI_BUSY=1000 SQ_WAVES=100 SQ_WAVE_CYCLES=5000 SQ_WAIT_ANY=3000
    CPF_CPF_STAT_BUSY=300 CPF_CPF_STAT_IDLE=100 CPC_CPC_STAT_BUSY=500 CPC_CPC_STAT_STALL=50
    SPI_RA_RES_STALL_CSN=100 SPI_RA_LDS_CU_FULL_CSN=1000 SPI_CSN_WAVE=100 SPI_VWC_CSC_WR=300
    SPI_CS0_WAVE=60 SPI_CS1_WAVE=40 SPI_CS2_WAVE=0 SPI_CS3_WAVE=0
    SPI_VWC0_VDATA_VALID_WR=500 SPI_VWC1_VDATA_VALID_WR=700
    SQ_INSTS_VALU_ADD_F32=1 SQ_INSTS_VALU_MUL_F32=2 SQ_INSTS_VALU_TRANS_F32=3 SQ_INSTS_VALU_FMA_F32=4
    SQ_INSTS_VALU_MFMA_MOPS_F32=2 SQ_INSTS_MFMA=50 SQ_VALU_MFMA_BUSY_CYCLES=1600
    SQ_LDS_IDX_ACTIVE=5000 SQ_LDS_BANK_CONFLICT=4000
    SQC_ICACHE_REQ=200 SQC_ICACHE_HITS=150 SQC_ICACHE_MISSES=10 SQC_ICACHE_MISSES_DUPLICATE=40
    SQC_TC_DATA_READ_REQ=100 SQC_TC_DATA_WRITE_REQ=20 SQC_TC_DATA_ATOMIC_REQ=5
    TA_TA_BUSY_sum=5000 TA_FLAT_WAVEFRONTS_sum=300 TA_TOTAL_WAVEFRONTS_sum=300
    TD_LOAD_WAVEFRONT_sum=300 TD_STORE_WAVEFRONT_sum=90 TD_ATOMIC_WAVEFRONT_sum=10
    TCP_TOTAL_ACCESSES_sum=9600 TCP_TCC_READ_REQ_sum=1000 TCP_TCC_WRITE_REQ_sum=400 TCP_TCC_READ_REQ_LATENCY_sum=330000
    TCP_TCC_ATOMIC_WITH_RET_REQ_sum=100 TCP_TCC_ATOMIC_WITHOUT_RET_REQ_sum=0
    TCC_EA_RDREQ_sum=1000 TCC_EA_RDREQ_32B_sum=200 TCC_EA_RDREQ_DRAM_sum=900
    TCC_BUBBLE_sum=500 TCC_EA_RDREQ_128B_sum=700 TCC_EA_RDREQ_64B_sum=100
    TCC_EA_WRREQ_sum=500 TCC_EA_WRREQ_64B_sum=250 TCC_EA_WRREQ_DRAM_sum=501
    TCC_HIT[0]=10 TCC_MISS[0]=30 TCC_HIT[1]=75 TCC_MISS[1]=25
    TCC_EA_RDREQ[0]=4 TCC_EA_RDREQ_LEVEL[0]=1200 TCC_EA_RDREQ[1]=0 TCC_EA_RDREQ_LEVEL[1]=0
"""
# A list has a value for each of ARCHITECTURES.
WORKED_OUT = {
    "cpf_utilization": 75,
    "cpc_stall_rate": 10,
    "scheduler_pipe_stall_rate": 5,
    "insufficient_cu_lds": 20,
    "vgpr_writes": 12,
    "kernel_time": 2000,
    "wave_life": 200,
    "dependency_wait_cycles": 12000,
    "global_instructions": 3,
    "f32_ops": [None, 1920, 1920, 1920],
    "mfma_instruction_cycles": [None, 32, 32, 32],
    "lds_bandwidth_utilization": 2.5,
    "lds_bank_conflict_rate": 12.5,
    "l1i_request_hit_rate": 75,
    "l1i_bandwidth_utilization": 1,
    "sl1d_l2_bw": 4,
    "address_processing_unit_busy": 25,
    "data_return_reads": 200,
    "vl1d_coalescing": 50,
    "l1_l2_bw": [48, 48, 80, 80],
    "l1_l2_read_latency": [300, 300, None, 300],
    "l2_fabric_reads_64b": [800, 800, 300, 100],
    "l2_fabric_bw": [40.8, 40.8, 56.8, 63.2],
    "remote_read_traffic": 10,
    "remote_writes": 0,
    "channel_hit_rate": 50,
    "channel_read_latency": 300,
}


@pytest.mark.parametrize(
    ("architecture", "fabric"),
    [("gfx908", "EA"), ("gfx908", "EA0"), ("gfx90a", "EA"), ("gfx942", "EA0"), ("gfx950", "EA0")],
)
def test_values_on_a_made_up_workload(architecture, fabric):
    write(
        "workload/sysinfo.csv",
        f"gpu_arch,cu_per_gpu,se_per_gpu,sqc_per_gpu,num_xcd,max_sclk\n{architecture},10,4,5,2,2000\n",
    )
    counts = dict(each.split("=") for each in COUNTS.replace("_EA_", f"_{fabric}_").split())
    launches = [
        {"Dispatch_ID": number, "GPU_ID": 0, "Kernel_Name": "k", "Start_Timestamp": start, "End_Timestamp": end}
        for number, (start, end) in enumerate([(1000, 2000), (5000, 8000)])
    ]
    write_table("workload/pmc_perf.csv", [launch | counts for launch in launches])
    found = analyze("workload")["metrics"]
    at = ARCHITECTURES.index(architecture)
    wanted = {name: value[at] if isinstance(value, list) else value for name, value in WORKED_OUT.items()}
    assert {name: found.get(name, {}).get("value") for name in wanted} == pytest.approx(wanted)
    assert found["channel_hit_rate"]["channels"] == [25, 75]
    assert found["channel_read_latency"]["channels"] == [300, None]


SOUND = ["vcopy_mi100", "vcopy_mi200", "vcopy_mi300a", "vcopy_mi300x", "vcopy_mi300x_long", "vcopy_mi350"]


@pytest.mark.parametrize("case", [*SOUND, "mixbench_mi200"])
def test_nothing_in_a_sound_recording_is_impossible(case):
    kernels = analyze(corpus().parent / "counters" / case)["kernels"]
    assert {name for kernel in kernels for name, each in kernel["metrics"].items() if each.get("impossible")} == set()


def fill_in(folder, architecture):
    """Give every counter a value of its own, since vcopy leaves most at 0, where any formula would agree."""
    system = read_table(folder / "sysinfo.csv")
    write_table(folder / "sysinfo.csv", [system[0] | dict.fromkeys(["max_sclk", "max_mclk"], 1500)])
    names = {name for each in defined(architecture) for name in each["counters"] if not name.endswith("_ACCUM")}
    channels = range(int(system[0]["total_l2_chan"]))
    names = {name.replace("[]", f"[{channel}]") for name in names for channel in channels}
    totals = "SQ_INSTS_VALU|SQ_ACTIVE_INST_VALU|SQ_LDS_IDX_ACTIVE|GRBM_.*|TCC_EA0?_(RD|WR)REQ_sum"

    def value(name):
        return (100_000 + zlib.crc32(name.encode()) % 100_000) * (9 if re.fullmatch(totals, name) else 1)

    counts = {name: value(name) for name in names if re.match("(SQC?|SPI|CP.|T[AD]|TC[CP]|GRBM)_", name)}
    if architecture == "gfx908":  # the only names that rocprof-compute 3.3 knows there
        counts = {name.replace("TCC_EA_", "TCC_EA0_"): count for name, count in counts.items()}
    for path in [folder / "pmc_perf.csv", *folder.glob("SQ_*.csv")]:
        is_level = path.name != "pmc_perf.csv"
        rows = read_table(path)
        for row in rows:
            for name in [name for name in row if name.startswith("TCC_EA_") and name not in counts]:
                del row[name]
            row |= {name: count for name, count in counts.items() if name in row or not is_level}
            row |= {name: 7 * value(path.name) for name in row if "ACCUM" in name}
        write_table(path, rows)


def reported(folder):
    """(table, row or column, its values) for all that rocprof-compute reports of the second dispatch."""
    command = ["rocprof-compute", "analyze", "-p", folder, "-d", "1", "--decimal", "12", "--save-dfs", "tables"]
    subprocess.run(command, check=True, capture_output=True)

    def number(text):
        return float(text) if text not in ("", "None") and math.isfinite(float(text)) else None

    for path in sorted(Path("tables").glob("*_*.csv")):
        table, rows = path.name.partition("_")[0], read_table(path)
        if int(table.partition(".")[0]) not in SECTIONS or not rows:
            continue
        if "Channel" in rows[0]:
            for column in ["Median"] if "Median" in rows[0] else list(rows[0])[1:]:
                yield table, column, [number(row[column]) for row in rows]
        else:
            column = next(name for name in ["Avg", "Value", "Median"] if name in rows[0])
            yield from ((table, row["Metric"], [number(row[column])]) for row in rows)


def listed(entries, *words):
    return any(re.fullmatch(pattern, " ".join(words)) for pattern in entries)


def counterpart(architecture, table, title):
    """The id of the metric that stands for a row. It must be in the block of that number, unless that is the chart."""
    members = defined(architecture) if table == "3.1" else defined(architecture, "--block", table)
    other = OTHER_TITLES.get(f"{table} {title}") or PEAK_OF.get(f"{table} {title}")
    wanted = other or PER_CHANNEL.get(table) or plain(title)
    ids = [each["id"] for each in members if each["id"] == wanted]
    ids = ids or [each["id"] for each in members if plain(each["title"]) in (wanted, f"{wanted}_instructions")]
    assert len(ids) == 1, (table, title, ids)
    return ids[0]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("case", "is_filled"),
    [(case, False) for case in SOUND] + [(f"vcopy_{gpu}", True) for gpu in ["mi100", "mi200", "mi300a", "mi350"]],
)
def test_every_row_of_rocprof_computes_report(case, is_filled):
    source = corpus().parent / "counters" / case
    if not shutil.which("rocprof-compute"):
        pytest.skip("rocprof-compute is not on PATH")
    folder = Path(shutil.copytree(source, "workload", copy_function=shutil.copyfile))
    folder.chmod(0o755)
    architecture = read_table(folder / "sysinfo.csv")[0]["gpu_arch"]
    if is_filled:
        fill_in(folder, architecture)
    found = analyze(folder, "--dispatch", 2)["metrics"]
    agreed, allowed, blank, faults = 0, [], set(), []
    for table, title, theirs in reported(folder):
        row = (architecture, table, title)
        if listed(LEFT_OUT, *row):
            assert theirs == [None] * len(theirs), (table, title)
            continue
        figure = found.get(counterpart(*row), {})
        ours = [figure.get("peak" if f"{table} {title}" in PEAK_OF else "value")] * len(theirs)
        if len(theirs) > 1:
            ours = figure.get("channels", ours)
        if re.fullmatch("per wave|cycles/wave", figure.get("unit", "")) and not table.startswith(("6.", "7.")):
            ours = [ours[0] * found["total_wavefronts"]["value"]]
        # The chart is rounded to whole numbers, and vcopy_mi350's timestamps were averaged as doubles.
        margin = {"abs": 0.5 if table == "3.1" else 1e-9, "rel": 1e-4 if case == "vcopy_mi350" else 1e-9}
        for our, their in zip_longest(ours, theirs):
            if their is None:
                blank.add(f"{table} {title}")
            elif our == pytest.approx(their, **margin):
                agreed += 1
            elif listed(DIFFERENT | (ZERO_FOR_NOTHING if (our, their) == (None, 0) else {}), *row):
                allowed.append(f"{table} {title}")
            else:
                faults.append((table, title, our, their))
    print(f"{agreed} values agree; {len(allowed)} differ as listed: {sorted(set(allowed))}; blank: {sorted(blank)}")
    assert faults == []
    assert agreed > 400
