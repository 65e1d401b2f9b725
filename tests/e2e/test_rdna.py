"""The metrics of RDNA GPUs: on made-up counts, on a real recording, and against the profiler's own counters."""

import json
import re

import pytest
from harness import STAND_INS, analyze, aorta, corpus, sweep, write

MIB = 2**20
NS = 1000
# Of one launch. Every GPU here has 32 CUs at 2 GHz, so 64 CU-cycles pass in a nanosecond.
SHARED = {
    "GRBM_GUI_ACTIVE": 2000,
    "SQ_WAVES": 100,
    "SQ_WAVE_CYCLES": 400_000,
    "SQ_WAIT_ANY": 100_000,
    "GL2C_HIT_sum": 300,
    "GL2C_MISS_sum": 100,
    "GL2C_EA_RDREQ_32B_sum": 1,
    "GL2C_EA_RDREQ_64B_sum": 10,
    "GL2C_EA_RDREQ_128B_sum": 100,
    "GL2C_EA_WRREQ_64B_sum": 40,
}
SEQUENCER = {"SQ_INSTS_VALU": 8000, "SQ_INSTS_FLAT": 200, "SQC_LDS_IDX_ACTIVE": 1000, "SQC_LDS_BANK_CONFLICT": 250}
TEXTURE = {"SQ_INSTS_TEX_LOAD": 20, "SQ_INSTS_TEX_STORE": 10}
RDNA3_FABRIC = {"GL2C_EA_RDREQ_96B_sum": 2, "GL2C_MC_WRREQ_sum": 50}
COUNTS = {
    "gfx1100": SHARED | SEQUENCER | TEXTURE | RDNA3_FABRIC | {"GL2C_WRREQ_STALL_max": 500, "TA_BUSY_avr": 800},
    "gfx1201": SHARED | SEQUENCER | TEXTURE | {"GL2C_EA_RDREQ_sum": 131, "GL2C_EA_WRREQ_STALL_max": 100},
    "gfx1151": SHARED
    | RDNA3_FABRIC
    | {f"{name}_sum": count for name, count in SEQUENCER.items()}
    | {"SQ_WAVES_sum": 100, "SQ_WAVE_CYCLES_sum": 400_000, "SQ_BUSY_CYCLES_avr": 1600, "SQ_INSTS_TEX_sum": 30}
    | {"TCP_REQ_sum": 500, "TCP_REQ_MISS_sum": 100, "TCP_GL1_REQ_READ_sum": 100, "TCP_GL1_REQ_READ_128B_sum": 75}
    | {"GL1C_GL2_REQ_READ_sum": 50, "GL1C_GL2_REQ_READ_LATENCY_sum": 15_000, "GCEA_RDRAM_SIZE_REQ_sum": 250},
}
EVERYWHERE = {
    "valu_flops_estimate": 256,
    "wave_life": 4000,
    "wave_dependency_wait": 25,
    "instructions_vmem": 230,
    "lds_bank_conflict_rate": 25,
    "theoretical_lds_bandwidth": 96,
    "gl2_cache_hit_rate": 75,
}
RDNA3 = {"gl2_fabric_read_bytes": 13_664, "gl2_fabric_write_bytes": 2880, "gl2_fabric_bw": 16.544}
VALUES = {
    "gfx1100": RDNA3 | {"wavefront_occupancy": 200, "ea_write_stall": 25, "ta_utilization": 40},
    # The 20 reads that no size's counter saw are of 256 bytes.
    "gfx1201": {"wavefront_occupancy": 200, "ea_write_stall": 5, "gl2_fabric_read_bytes": 18_592},
    "gfx1151": RDNA3
    | {"wavefront_occupancy": 250, "wgp_utilization": 80, "gl0_cache_hit_rate": 80, "gl0_cache_bw": 32}
    | {"tcp_gl1_read_bandwidth": 11.2, "gl1_gl2_read_latency": 300, "dram_read_bandwidth": 8},
}


def record_two_launches(architecture):
    write("1_agent_info.csv", f"Logical_Node_Id,Agent_Type,Name,Cu_Count\n2,GPU,{architecture},32\n")
    header = "Dispatch_Id,Agent_Id,Kernel_Name,Grid_Size,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n"
    rows = [
        f"{number},2,copy,3200,{name},{count},{number * 5000},{number * 5000 + NS}\n"
        for number in (1, 2)
        for name, count in COUNTS[architecture].items()
    ]
    write("1_counter_collection.csv", header + "".join(rows))


def counters_of(architecture):
    listed = json.loads(aorta("metrics", architecture, "--format", "json").stdout)
    return {counter for metric in listed["metrics"] for counter in metric["counters"]}


@pytest.mark.parametrize("architecture", COUNTS)
def test_made_up_counts_give_the_values_that_arithmetic_does(architecture):
    record_two_launches(architecture)
    metrics = analyze(".", "--spec=max_sclk=2000,max_waves_per_cu=32,memory_peak=100")["metrics"]
    wanted = EVERYWHERE | VALUES[architecture]
    assert {name: metrics[name]["value"] for name in wanted} == pytest.approx(wanted)
    peaks = {"valu_flops_estimate": 4096, "wavefront_occupancy": 1024, "gl2_fabric_read_bw": 100}
    assert {name: metrics[name]["peak"] for name in peaks} == peaks
    assert not [name for name, metric in metrics.items() if metric.get("impossible")]


@pytest.mark.parametrize("architecture", COUNTS)
def test_a_kernel_near_the_memorys_peak_is_limited_by_it(architecture):
    record_two_launches(architecture)
    shown = aorta("analyze", ".", "--by", "memory", "--spec=max_sclk=2000,memory_peak=20").stdout
    assert "Limited by memory bandwidth" in shown
    assert "GL2 cache" in shown
    assert ("GL1 cache" in shown) == (architecture == "gfx1151")


@pytest.mark.parametrize("architecture", COUNTS)
@pytest.mark.parametrize("name", ["launch_stats", "mem_thruput", "compute_thruput_flops"])
def test_each_named_set_fits_one_pass(architecture, name):
    collect = {"rocprofv3": {"architecture": architecture, "sets": name}}
    shown = sweep("true", "--dry-run", collect=collect, env={"ROCPROF_BIN": str(STAND_INS / "rocprofv3")}).stdout
    assert len(re.findall("--pmc ", shown)) == 1


@pytest.mark.parametrize(
    ("name", "members"),
    [
        ("gfx11", "gfx1100 gfx1101 gfx1102 gfx1103"),
        ("gfx115x", "gfx1150 gfx1151 gfx1152 gfx1153"),
        ("gfx12", "gfx1200 gfx1201"),
    ],
)
def test_a_familys_name_lists_what_its_members_have(name, members):
    for member in members.split():
        assert counters_of(member) == counters_of(name), member


def test_a_real_copy_moves_what_it_must():
    summary = analyze(corpus().parent / "counters/vcopy_rdna35")
    value = {name: metric["value"] for name, metric in summary["metrics"].items()}
    ns = summary["gpu_time_ns"] / summary["dispatch_count"]
    for name in ["gl1_cache_read_bw", "gl1_gl2_write_bandwidth", "gl2_cache_read_bw", "gl2_cache_write_bw"]:
        assert value[name] * ns == pytest.approx(8 * MIB, rel=0.001), name
    for read in (value["gl2_fabric_read_bytes"], value["dram_read_bandwidth"] * ns):
        assert read == pytest.approx(8 * MIB, rel=0.001)
    for written in (value["gl2_fabric_write_bytes"], value["dram_write_bandwidth"] * ns):
        assert 7 * MIB < written <= 8 * MIB  # the rest is still in GL2
    # The sequencer's counters run about 1% high.
    assert value["dispatched_waves"] == pytest.approx(MIB / 32, rel=0.02)
    assert value["instructions_vmem"] == pytest.approx(2 * MIB / 32, rel=0.02)
    # Each of these is above 100%, since it divides the cycles of a longer pass by those of a shorter one.
    impossible = {name for name, metric in summary["metrics"].items() if metric.get("impossible")}
    assert impossible == {"wait_for_counter", "cp_busy", "gl2c_busy"}
    for counter in ("TCP_REQ", "SPI_CSN_WAVE"):
        assert any(warning.startswith(f"{counter} counted no") for warning in summary["warnings"])
    lacking = {name for name, gap in summary["missing_metrics"].items() if "lacks" in gap["reason"]}
    assert lacking == {"instructions_dual_valu_vopd"}


@pytest.mark.parametrize("architecture", ["gfx1100", "gfx1201"])
def test_rocm_7_0_defines_every_counter(architecture):
    entries = (corpus().parent / "launchers/v3-7.0/counter_defs.yaml").read_text().split("\n  - name: ")[1:]
    defined = {entry.split()[0] for entry in entries if f"- {architecture}\n" in entry}
    launch = {"Grid_Size", "Workgroup_Size", "Arch_VGPR", "SGPR", "LDS_Per_Workgroup", "Scratch_Per_Workitem"}
    needed = {counter.removesuffix("_ACCUM") for counter in counters_of(architecture)} - launch
    assert len(needed) > 20
    assert needed <= defined
