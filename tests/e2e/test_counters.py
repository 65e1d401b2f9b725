"""Collecting hardware counters through the stand-in profiler, and judging by them."""

import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
import rocm_files
from harness import PREFIX, STAND_INS, analyze, aorta, cells, matrix, metrics, record, script, sweep, write
from replay import roofline_counters


def counts(*launches):
    return json.dumps(launches)


def cache(hits, misses):
    return {"TCC_HIT_sum": hits, "TCC_MISS_sum": misses}


def stand_in(*launches, version="7.2"):
    return {
        "ROCPROF_BIN": str(STAND_INS / "rocprofv3"),
        "STAND_IN_VERSION": version,
        "STAND_IN_COUNTS": counts(*launches),
    }


def collect(**options):
    return {"rocprofv3": {"architecture": "gfx942", **options}}


def summary():
    return record()["aorta"]["collections"][0]["summary"]


def planned_lists(**options):
    shown = sweep("true", "--dry-run", collect=collect(**options)).stdout
    return [listed.split() for listed in re.findall(r"--pmc (.*?) -- ", shown)]


def long_table(rows):
    """From (id, kernel, grid, {counter: value})."""
    header = "Dispatch_Id,Agent_Id,Kernel_Name,Grid_Size,Workgroup_Size,Counter_Name,Counter_Value,"
    lines = [
        f"{number},2,{kernel},{grid},64,{name},{value},{1000 * number + 1},{1000 * number + 101}\n"
        for number, kernel, grid, values in rows
        for name, value in values.items()
    ]
    return header + "Start_Timestamp,End_Timestamp\n" + "".join(lines)


def test_the_whole_table_is_collected_in_passes_and_timed_apart():
    launches = [("gemm", 1000, cache(90, 10)), ("gemm", 3000, cache(100, 800))]
    sweep("echo >> runs", collect=collect(sets="speed_of_light"), env=stand_in(*launches))
    assert metrics()["rocprof_gpu_time_ms"] == 0.004
    assert metrics()["l2_cache_hit_rate"] == pytest.approx(19)
    assert "timed_under_counters" not in summary()
    assert not [
        gap
        for gap in summary()["missing_metrics"].values()
        if gap["table"] == "speed_of_light" and "lacks" in gap["reason"]
    ]
    lists = planned_lists(sets="speed_of_light")
    sq_slots = sum(name.startswith("SQ") for each in lists for name in each)
    assert len(lists) == -(-sq_slots // 8) == os.path.getsize("runs") - 1
    for ratio in [
        ("TCC_HIT_sum", "TCC_MISS_sum"),
        ("SQ_IFETCH_LEVEL_ACCUM", "SQ_IFETCH"),
        ("SQ_INSTS", "SQ_BUSY_CU_CYCLES"),
    ]:
        assert any(set(ratio) <= set(each) for each in lists), ratio


@pytest.mark.parametrize("architecture", ["gfx908", "gfx90a", "gfx942", "gfx950"])
def test_each_named_set_fits_one_pass(architecture):
    sets = ["compute_thruput_util", "mem_thruput", "launch_stats"] + ["compute_thruput_flops"] * (
        architecture != "gfx908"
    )
    for name in sets:
        assert len(planned_lists(architecture=architecture, sets=name)) == 1, name


def test_any_list_of_counters_takes_the_fewest_passes_that_its_blocks_allow():
    slots = {"SQ": 8, "TA": 2, "TCP": 4, "TCC": 4, "SPI": 6, "GRBM": 2}
    chance = random.Random(7)
    for _ in range(12):
        wanted = {block: chance.randrange(1, 4 * most) for block, most in slots.items()}
        levels = [f"SQ_LEVEL_{number}" for number in range(chance.randrange(6))]
        names = levels + [f"{block}_C{number}" for block, count in wanted.items() for number in range(count)]
        chance.shuffle(names)
        lists = planned_lists(pmc=names)
        wanted["SQ"] += 2 * len(levels)
        assert len(lists) == max(len(levels), *(-(-wanted[block] // slots[block]) for block in slots))
        assert sorted(name for each in lists for name in each) == sorted(names + [f"{name}_ACCUM" for name in levels])
        for each in lists:
            assert all(sum(name.startswith(f"{block}_") for name in each) <= most for block, most in slots.items())


@pytest.mark.parametrize("version", ["6.2", "6.4", "7.2"])
def test_raw_counters_that_need_two_passes(version):
    names = [f"TCC_C{number}_sum" for number in range(6)]
    sweep(
        "true",
        collect={"rocprofv3": {"pmc": names}},
        env=stand_in(("k", 500, dict.fromkeys(names, 7)), version=version),
    )
    assert [summary()["counters"][name]["total"] for name in names] == [7] * 6
    assert summary()["dispatch_count"] == 1 and summary()["timed_under_counters"]


def test_channels_and_accumulators_get_definitions():
    sweep("true", collect=collect(pmc=["TCC_HIT[17]", "SQ_LEVEL_WAVES"]), env=stand_in(("k", 500, {})))
    assert {"TCC_HIT[17]", "SQ_LEVEL_WAVES_ACCUM"} < set(summary()["counters"])
    text = Path(metrics()["rocprof_artifact_dir"], "extra_counters.yaml").read_text()
    assert "select(TCC_HIT,[DIMENSION_XCC=[1], DIMENSION_INSTANCE=[1]])" in text


def test_multiplexing_runs_once_and_names_kernels_that_missed_a_group():
    names = [f"TA_C{number}_sum" for number in range(4)]
    launches = [("often", 500, dict.fromkeys(names, 5))] * 5 + [("seldom", 500, {})]
    done = sweep("echo >> runs", collect=collect(pmc=names, multiplex=True), env=stand_in(*launches))
    assert os.path.getsize("runs") == 1
    assert [summary()["kernels"][0]["counters"][name]["total"] for name in names] == [25] * 4
    assert re.search(r"too few times.*: seldom$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sets": "mem_throughput"}, "Did you mean 'mem_thruput'"),
        ({"metrics": "l2_cache_hit_rat"}, "Did you mean 'l2_cache_hit_rate'"),
        ({"blocks": "XYZ"}, "no block 'XYZ'"),
        ({"sets": "roofline", "architecture": "gfx908"}, "no set 'roofline'"),
        ({"sets": "lds", "architecture": "gfx1"}, "no metrics are defined for 'gfx1'"),
        ({"pmc": "SQ_WAVES;rm"}, "not the name of a counter"),
        ({"multiplex": True}, "multiplex needs counters"),
        ({"sets": "lds", "multiplex": True, "pc_sampling": "host_trap"}, "exclude each other"),
        ({"pc_sampling": "stochastic", "pc_sampling_interval": 70000}, "power of two"),
        ({"pc_sampling": "stochastic"}, "too old to offer stochastic"),
        ({"sets": "speed_of_light", "multiplex": True}, "too old to offer multiplexing"),
    ],
)
def test_refusals_come_before_the_run(options, message):
    assert message in sweep("touch ran", collect=collect(**options), env=stand_in(version="6.4"), status=1).stderr
    assert not os.path.exists("ran")


def test_a_comparison_says_which_counter_moved_and_a_gate_can_watch_it():
    sides = {"good": ("gemm", 1000, cache(81, 19)), "bad": ("gemm", 2000, cache(40, 60))}
    done = sweep(
        "true",
        trials=4,
        cells=[{"name": name, "env": {"STAND_IN_COUNTS": counts(launch)}} for name, launch in sides.items()],
        collect=collect(metrics="l2_cache_hit_rate"),
        gates=[{"metric": "l2_cache_hit_rate", "max_regression": "10%"}],
        env=stand_in(),
        status=4,
    )
    assert "its L2 Cache Hit Rate fell from 81% to 40%" in " ".join(done.stdout.split())
    (judged,) = (each for each in matrix()["comparisons"] if each["name"] == "l2_cache_hit_rate")
    assert (judged["verdict"], judged["ratio"]) == ("worse", pytest.approx(40 / 81))
    assert cells()["bad"]["kernels"][0]["metrics"]["l2_cache_hit_rate"] == 40


def test_times_under_counters_are_not_compared_with_ordinary_ones():
    write("counted/1_counter_collection.csv", long_table([(1, "k", 64, cache(1, 1))]))
    rocm_files.write_csv(rocm_files.Run(rocm_files.events([("k", 50)])), "plain")
    done = aorta("compare", "plain", "counted", "--format", "json")
    assert "times are not compared" in done.stderr
    assert [each["name"] for each in json.loads(done.stdout)["comparisons"]] == ["rocprof_kernel_count"]


def test_passes_join_by_grid_or_by_kernel_and_strays_are_reported():
    hits = [
        (1, "k", 64, {"TCC_HIT_sum": 1}),
        (2, "k", 128, {"TCC_HIT_sum": 30}),
        (3, "stray", 64, {"TCC_HIT_sum": 999}),
    ]
    write("run/pmc_1/1_counter_collection.csv", long_table(hits))
    write(
        "run/pmc_2/2_counter_collection.csv",
        long_table([(1, "k", 128, {"TCC_MISS_sum": 10}), (2, "k", 256, {"TCC_MISS_sum": 59})]),
    )
    by_grid, by_kernel = (analyze("run", "--spec", "architecture=gfx942", "--join", key) for key in ("grid", "kernel"))
    assert by_grid["metrics"]["l2_cache_hit_rate"]["value"] == 75
    assert by_kernel["metrics"]["l2_cache_hit_rate"]["value"] == 31
    assert re.search(r"1 dispatch is not in all 2 passes.*stray", " ".join(by_kernel["warnings"]))


@pytest.mark.parametrize(
    "sysinfo",
    [
        "command,gpu_arch,max_sclk,total_l2_chan\nx,gfx942,2100,128\n",
        '\ufeffCOMMAND,GPU_ARCH,MAX_SCLK,TOTAL_L2_CHAN\r\n,,MHz,\r\n"a\r\nb",gfx942,"2,100",128.0\r\n',
        "Title\n\nname;gpu_soc;sclk;L2Banks\nx;gfx942;2.100;128\n",
    ],
)
def test_a_workload_folder_as_people_save_it(sysinfo):
    write("load/sysinfo.csv", sysinfo)
    header = "Dispatch_ID,GPU_ID,Kernel_Name,tcc_req_sum,TCC_REQ[0],SQ_ACCUM_PREV_HIRES,Start_Timestamp,End_Timestamp\n"
    write("load/pmc_perf.csv", header + "0,2,k.kd,50.0,1,999,1248227792617386.5,1248227792617486.5\n")
    header = "Dispatch_ID,GPU_ID,Kernel_Name,SQ_ACCUM_PREV_HIRES,SQ_LEVEL_WAVES\n"
    write("load/SQ_LEVEL_WAVES.csv", header + "7,2,k.kd,640,0\n")
    found = analyze("load")
    bandwidth = found["metrics"]["l2_cache_bw"]
    assert (bandwidth["value"], bandwidth["peak"]) == (64, pytest.approx(128 * 128 * 2.1))
    totals = {name: each["total"] for name, each in found["counters"].items()}
    assert totals == {"tcc_req_sum": 50, "TCC_REQ[0]": 1, "SQ_LEVEL_WAVES_ACCUM": 640}
    write("load/sysinfo.csv", "")
    assert "no header with gpu_arch" in aorta("analyze", "load", status=1).stderr


def test_gfx950_reads_come_in_three_sizes():
    requests = {"TCC_EA0_RDREQ_128B_sum": 100, "TCC_EA0_RDREQ_64B_sum": 10, "TCC_EA0_RDREQ_32B_sum": 1}
    write("1_counter_collection.csv", long_table([(1, "k", 64, requests | {"TCC_EA0_RDREQ_sum": 111})]))
    found = analyze(".", "--spec", "architecture=gfx950")["metrics"]
    assert found["l2_fabric_read_bw"]["value"] == (12800 + 640 + 32) / 100


def test_a_users_definitions_add_metrics_and_faults_in_them_are_located():
    write("1_counter_collection.csv", long_table([(1, "k", 64, cache(3, 1))]))
    mine = 'matches = "gfx9.*"\n[[metric]]\ntitle = "Misses per Hit"\n'
    mine += 'formula = "TCC_MISS_sum / TCC_HIT_sum"\npeak = "0.1"\n'
    env = {"AORTA_METRICS_PATH": str(write("mine/a.toml", mine).parent)}
    done = aorta("analyze", ".", "--spec", "architecture=gfx90a", "--format", "json", env=env)
    assert json.loads(done.stdout)["metrics"]["misses_per_hit"]["value"] == pytest.approx(1 / 3)
    assert "physically impossible" in done.stderr
    assert "misses_per_hit" in aorta("metrics", "gfx942", env=env).stdout
    write("mine/a.toml", mine.replace("/ TCC", "/ / TCC"))
    assert "a.toml:4" in aorta("metrics", "gfx942", env=env, status=1).stderr


def test_json_and_rocpd_add_up_hardware_instances():
    run = rocm_files.Run(rocm_files.events([("k", 100)]))
    values = [(1, 20), (1, 10), (2, 10)]
    process = rocm_files.json_process(run)
    process["counters"] = [{"id": {"handle": number}, "name": name} for number, name in enumerate(cache(0, 0), 1)]
    records = [{"counter_id": {"handle": number}, "value": value} for number, value in values]
    dispatch = process["buffer_records"].pop("kernel_dispatch")[0]
    process["callback_records"] = {"counter_collection": [{"dispatch_data": dispatch, "records": records}]}
    write("json/1_results.json", json.dumps({"rocprofiler-sdk-tool": [process]}))
    rocm_files.write_rocpd(run, "db")
    with sqlite3.connect("db/41_results.db") as database:
        database.executemany("INSERT INTO rocpd_info_pmc_0 (name) VALUES (?)", [[name] for name in cache(0, 0)])
        database.executemany("INSERT INTO rocpd_pmc_event_0 (pmc_id, value) VALUES (?, ?)", values)
    for folder in ("json", "db"):
        found = analyze(folder)
        assert (found["dispatch_count"], found["metrics"]["l2_cache_hit_rate"]["value"]) == (1, 75), folder
        assert found["metrics"]["grid_size"]["value"] == 1024


def test_roofline_bounds_follow_the_ceilings_and_the_data_type():
    listed = roofline_counters()
    work = {"SQ_INSTS_VALU_FMA_F32": 100, "TCC_EA_RDREQ_sum": 20}  # 12,800 FLOP and 1,280 bytes
    write("run/1_counter_collection.csv", long_table([(1, "k", 64, dict.fromkeys(listed, 0) | work)]))
    write("roofs.csv", "device,HBMBw,FP32Flops,FP64Flops\n0,100,2000,500\n")
    flags = ["run", "--spec", "architecture=gfx90a", "--ceilings", "roofs.csv"]
    for data_type, bound, attainable in [("fp32", "memory", 1000), ("fp64", "compute", 500)]:
        level = analyze(*flags, "--data-type", data_type)["kernels"][0]["roofline"]["levels"]["hbm"]
        assert level == {"bytes": 1280, "intensity": 10, "attainable_gflops": attainable, "bound": bound}
    assert ".......o|........" in aorta("analyze", *flags, "--by", "roofline").stdout
    assert "k,100,12800" in aorta("analyze", *flags, "--by", "roofline", "--format", "csv").stdout
    write("roofs.csv", "device,HBMBw,FP32Flops\n0,100,100\n")
    assert "faster than the roof" in aorta("analyze", *flags).stderr
    assert "no header with HBMBw" in aorta("analyze", "run", "--ceilings", write("bad.csv", "a,b\n"), status=1).stderr


def test_sampling_is_a_pass_of_its_own_and_gives_the_hottest_instructions():
    sweep(
        "echo >> runs",
        collect=collect(pc_sampling="host_trap"),
        env=stand_in(("a", 10, {}), ("b", 10, {}), ("b", 10, {})),
    )
    assert os.path.getsize("runs") == 2 and summary()["dispatch_count"] == 3
    rows = [(row["name"], row["instruction"], row["source"], row["samples"]) for row in summary()["instructions"]]
    assert rows[:2] == [("b", "v_fma_f32 v1, v2, v3", "a.hip:7", 6), ("b", "s_endpgm", "", 2)]
    assert "75.0%" in aorta("analyze", metrics()["rocprof_artifact_dir"], "--by", "instruction").stdout


def test_attach_records_a_running_process():
    env = stand_in(("serve", 700, cache(1, 3)))
    attach = ["attach", os.getpid(), "--duration", "0.01", "--option", "rocprofv3.architecture=gfx942"]
    done = aorta(
        *attach, "--option", "rocprofv3.metrics=l2_cache_hit_rate", "--format", "json", "--output", "a", env=env
    )
    assert json.loads(done.stdout)["metrics"]["l2_cache_hit_rate"]["value"] == 25
    assert "ROCP_TOOL_ATTACH=1" in done.stderr
    assert "not empty" in aorta(*attach, "--output", "a", env=env, status=1).stderr
    Path(f"rocprofv3_attach_{os.getpid()}.json").unlink()
    assert "must fit one pass" in aorta(*attach, "--option", "rocprofv3.sets=speed_of_light", env=env, status=1).stderr
    assert "too old to offer --attach" in aorta(*attach, env=stand_in(version="7.0"), status=1).stderr
    assert "already running" in aorta(*attach, "--operators", env=env, status=2).stderr
    assert "there is no process" in aorta("attach", 2**30, env=env, status=1).stderr
    assert not os.path.exists("aorta_attach")


def test_a_second_attach_repeats_the_first_or_says_why_it_cannot():
    env = stand_in(("serve", 700, {}))
    attach = ["attach", os.getpid(), "--duration", "0.01", "--option"]
    for folder in "ab":
        aorta(*attach, "rocprofv3.pmc=SQ_LEVEL_WAVES", "--output", folder, env=env)
    refusal = aorta(*attach, "rocprofv3.pmc=SQ_WAVES", "--output", "c", env=env, status=1).stderr
    assert "conflicting value for pmc" in refusal and "ptrace" not in refusal


def test_fetch_size_fills_the_l2_slots_of_rdna():
    assert len(planned_lists(architecture="gfx1100", pmc="FETCH_SIZE,GL2C_HIT_sum")) == 2


def test_attach_keeps_the_collectors_kernel_pattern_beside_the_flag():
    env = stand_in(*[(name, 700, cache(1, 3)) for name in ("gemm_big", "gemm_small", "copy_big")])
    attach = ["attach", os.getpid(), "--duration", "0.01", "--format", "json", "--option", "rocprofv3.pmc=SQ_WAVES"]
    done = aorta(*attach, "--option", "rocprofv3.kernel_include_regex=gemm", "--kernel", "big", env=env)
    assert [kernel["name"] for kernel in json.loads(done.stdout)["kernels"]] == ["gemm_big"]


def test_roofline_command_never_overwrites_or_invents_ceilings():
    assert "exists already" in aorta("roofline", "--output", write("roofs.csv", "mine"), status=1).stderr
    aorta("roofline", "--device", 99, status=1)
    assert [path.name for path in Path().glob("*csv*")] == ["roofs.csv"]


def test_roofline_command_compiles_the_benchmarks_where_a_package_has_none():
    for part in ("bin/aorta", "libexec/aorta/aorta-launch"):
        write(f"tree/{part}", (PREFIX / part).read_bytes()).chmod(0o755)
    plan = shutil.copytree(PREFIX / "share/aorta/payloads", Path("tree/share/aorta/payloads")) / "roofline/build.toml"
    plan.write_text(plan.read_text().replace("/dev/kfd", "/dev/null"))
    script("benchmarks", 'echo device,HBMBw; echo "$1,1234.5"')
    script("bin/hipcc", 'test -f "${3%/*}/kernels.hpp" && cp benchmarks "$5"')
    env = {**os.environ, "PATH": f"{Path('bin').resolve()}:{os.environ['PATH']}"}
    subprocess.run(["tree/bin/aorta", "roofline", "--device", "1"], env=env, check=True)
    assert Path("roofline.csv").read_text() == "device,HBMBw\n1,1234.5\n"


def operator_run(linear_ns):
    event = rocm_files.Event
    kernels = [event(1, "gemm", 5000, 5000 + linear_ns), event(2, "relu", 8000, 8010), event(3, "stray", 9000, 9010)]
    calls = [
        event(1, "hipLaunchKernel", 120, 130),
        event(2, "hipLaunchKernel", 320, 330),
        event(3, "hipLaunchKernel", 950, 960),
    ]
    markers = [
        event(7, "forward", 10, 900),
        event(8, "aten::linear, seq = 3", 100, 200),
        event(9, "aten::relu", 300, 400),
    ]
    return rocm_files.Run(kernels, hip=calls, markers=markers)


@pytest.mark.parametrize("writer", [rocm_files.write_csv, rocm_files.write_json, rocm_files.write_rocpd])
def test_operators_form_a_tree_that_globs_narrow(writer):
    writer(operator_run(80), "run")

    def tree(*flags):
        return [(each["path"], each["calls"], each["total_ns"]) for each in analyze("run", *flags)["operators"]]

    assert tree("--operators") == [("forward", 2, 90), ("forward/aten::linear", 1, 80), ("forward/aten::relu", 1, 10)]
    assert tree("--operator", "*relu") == [("forward", 1, 10), ("forward/aten::relu", 1, 10)]
    assert "90.0% of GPU time" in aorta("analyze", "run", "--operators").stdout
    assert "matches nothing" in aorta("analyze", "run", "--operator", "conv*").stderr


def test_operators_take_part_in_gates():
    for name, ns in [("old", 80), ("new", 160)]:
        rocm_files.write_csv(operator_run(ns), name)
    done = sweep(
        "true",
        trials=4,
        operators=True,
        collect=["rocprofv3"],
        cells=[{"name": name, "env": {"STAND_IN_FILES": os.path.abspath(name)}} for name in ("old", "new")],
        gates=[{"metric": "operator:aten::linear", "max_regression": "5%"}],
        env={"ROCPROF_BIN": str(STAND_INS / "rocprofv3")},
        status=4,
    )
    assert "operator:aten::linear is worse" in done.stdout + done.stderr
    assert (
        "--marker-trace --hip-runtime-trace" in sweep("true", "--dry-run", operators=True, collect=["rocprofv3"]).stdout
    )
