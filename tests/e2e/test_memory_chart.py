"""The memory chart, the line on what limits a kernel, and choosing metrics by block."""

import re

from harness import analyze, aorta, corpus, write


def workload(folder="w", ns=1000, **counters):
    write(f"{folder}/sysinfo.csv", "gpu_arch,cu_per_gpu,se_per_gpu,max_sclk,max_mclk\ngfx90a,100,8,1000,1000\n")
    row = {"Dispatch_ID": 0, "GPU_ID": 2, "Kernel_Name": "k", "Start_Timestamp": 1, "End_Timestamp": 1 + ns, **counters}
    write(f"{folder}/pmc_perf.csv", ",".join(row) + "\n" + ",".join(map(str, row.values())) + "\n")
    return folder


def traffic(reads):
    fabric = {"RDREQ": reads, "RDREQ_32B": 0, "WRREQ": 0, "WRREQ_64B": 0}
    return {f"TCC_EA_{name}_sum": count for name, count in fabric.items()} | {"GRBM_GUI_ACTIVE": 1000}


def test_the_busiest_resource_is_named_only_when_it_is_near_its_peak():
    def limiter(**counters):
        return analyze(workload(**counters))["kernels"][0]["limiter"]

    # The memory's peak is 1,024 GB/s, and a read is 64 bytes.
    by_memory = limiter(SQ_ACTIVE_INST_VALU=10_000, **traffic(14_400))
    assert (by_memory["resource"], by_memory["share"]) == ("memory bandwidth", 0.9)
    assert aorta("analyze", "w", "--by", "metric").stdout.startswith("k: Limited by memory bandwidth: ")
    assert limiter(SQ_ACTIVE_INST_VALU=95_000, **traffic(14_400))["metric"] == "valu_utilization"
    neither = limiter(SQ_ACTIVE_INST_VALU=10_000, **traffic(160))
    assert neither["resource"] is None and "is not known" in neither["text"]
    assert "limiter" not in analyze(workload(SQ_WAVES=4))["kernels"][0]


def test_the_chart_is_block_3_and_fits_80_columns():
    workload(TCC_HIT_sum=3, TCC_MISS_sum=1, **traffic(1600))
    shown = aorta("analyze", "w", "--by", "memory").stdout
    assert shown == aorta("analyze", "w", "--block", "3").stdout
    assert re.search(r"\+ L2.*\n(\|.*\n)*\| Hit rate +75.0% ", shown) and "102.4 GB/s" in shown
    assert max(map(len, shown.partition("\n\n")[2].splitlines())) <= 80
    assert ",l2_cache_hit_rate,75" in aorta("analyze", "w", "--by", "memory", "--format", "csv").stdout
    assert "Collect the set `memory_chart`" in aorta("analyze", workload(GRBM_COUNT=1), "--by", "memory").stdout


def test_blocks_choose_metrics_in_every_format():
    workload(TCC_HIT_sum=3, TCC_MISS_sum=1, SQ_WAVES=5)
    assert "l2_cache_hit_rate" in analyze("w", "--block", "17")["metrics"]
    assert "l2_cache_hit_rate" not in analyze("w", "--block", "7,5")["metrics"]
    assert "has no block '99'" in aorta("analyze", "w", "--block", "99", status=1).stderr
    assert "no other --by" in aorta("analyze", "w", "--block", "2", "--by", "api", status=2).stderr


def test_real_copies_show_their_work_items_at_the_first_cache():
    for case in ("vcopy_mi200", "vcopy_mi300x_long"):
        shown = aorta("analyze", corpus().parent / "counters" / case, "--by", "memory").stdout
        assert "| Reads  1,048,576" in shown and "| Writes 1,048,576" in shown
        assert shown.startswith("vecCopy: Limited by memory bandwidth") == (
            case == "vcopy_mi200"
        )  # the other lacks a clock


def test_ceilings_of_another_gpu_are_named():
    write("roof.csv", "device,HBMBw,FP32Flops\n5,1000,2000\n7,900,2000\n")
    assert "none for device 2, so the ceilings are those of its device 5" in " ".join(
        analyze(workload(SQ_WAVES=1), "--ceilings", "roof.csv")["warnings"]
    )
