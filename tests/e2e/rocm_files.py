"""Writes one made-up run in each format that ROCm's profilers have. The benchmarks use it too."""

import json
import sqlite3
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

START = 2**53 + 1  # no double holds it
CPU, GPUS = 0, (2, 3)
TO_DEVICE, TO_HOST = "MEMORY_COPY_HOST_TO_DEVICE", "MEMORY_COPY_DEVICE_TO_HOST"
DIMS = "Workgroup_Size_X Workgroup_Size_Y Workgroup_Size_Z Grid_Size_X Grid_Size_Y Grid_Size_Z"
SPAN = "Correlation_Id Start_Timestamp End_Timestamp"
TRACE_COLUMNS = {
    "6.2": f"Kind Agent_Id Queue_Id Kernel_Id Kernel_Name {SPAN} Private_Segment_Size Group_Segment_Size {DIMS}",
    "6.3": f"Kind Agent_Id Queue_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name {SPAN} "
    f"Private_Segment_Size Group_Segment_Size {DIMS}",
    "7.0": f"Kind Agent_Id Queue_Id Stream_Id Thread_Id Dispatch_Id Kernel_Id Kernel_Name {SPAN} "
    f"LDS_Block_Size Scratch_Size VGPR_Count Accum_VGPR_Count SGPR_Count {DIMS}",
}


class Event(NamedTuple):
    id: int
    name: str
    start: int
    end: int
    device: int = GPUS[0]


def events(entries, gap=1000):
    """Events from (name, ns) or (name, ns, device), one after another."""
    clock, made = START, []
    for number, (name, ns, *device) in enumerate(entries, 1):
        made.append(Event(number, name, clock, clock + ns, *device))
        clock += ns + gap
    return made


@dataclass
class Run:
    kernels: list
    hip: list = field(default_factory=list)
    hsa: list = field(default_factory=list)
    markers: list = field(default_factory=list)
    copies: list = field(default_factory=list)
    pid: int = 41


def sums(some_events):
    """{name: (calls, ns)}"""
    result = {}
    for event in some_events:
        calls, ns = result.get(event.name, (0, 0))
        result[event.name] = (calls + 1, ns + event.end - event.start)
    return result


def ends_of(copy):
    return (copy.device, CPU) if copy.name == TO_HOST else (CPU, copy.device)


def save_table(path, columns, rows, quoted_header=True):
    """As the profilers do it: text in quotes, and nothing escaped. A column that a row lacks is 1."""
    names = columns.split()
    lines = [",".join(f'"{name}"' if quoted_header else name for name in names)] + [""] * (not quoted_header)
    for row in rows:
        values = (row.get(name, 1) for name in names)
        lines.append(",".join(f'"{value}"' if isinstance(value, str) and value else str(value) for value in values))
    if rows:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("\n".join([*lines, ""]).encode())


def span(event):
    return {"Correlation_Id": event.id, "Start_Timestamp": event.start, "End_Timestamp": event.end}


def write_csv(run, folder, version="7.0"):
    def table(name, columns, rows):
        save_table(Path(folder, f"{run.pid}_{name}.csv"), columns, rows)

    def agent(number):
        return f"Agent {number}" if version == "7.0" else number

    shape = {"Kind": "KERNEL_DISPATCH", "Workgroup_Size_X": 64, "Grid_Size_X": 1024}
    rows = [
        {**span(each), **shape, "Agent_Id": agent(each.device), "Dispatch_Id": each.id, "Kernel_Name": each.name}
        for each in run.kernels
    ]
    table("kernel_trace", TRACE_COLUMNS[version], rows)
    for name, domain, ranges in [
        ("hip", "HIP_RUNTIME_API", run.hip),
        ("hsa", "HSA_CORE_API", run.hsa),
        ("marker", "MARKER_CORE_API", run.markers),
    ]:
        rows = [{**span(each), "Domain": domain, "Function": each.name, "Process_Id": run.pid} for each in ranges]
        table(f"{name}_api_trace", f"Domain Function Process_Id Thread_Id {SPAN}", rows)
    ends = ["Source_Agent_Id", "Destination_Agent_Id"]
    rows = [
        {**span(each), "Kind": "MEMORY_COPY", "Direction": each.name, **dict(zip(ends, map(agent, ends_of(each))))}
        for each in run.copies
    ]
    table("memory_copy_trace", f"Kind Direction {'Stream_Id' * (version == '7.0')} {' '.join(ends)} {SPAN}", rows)
    rows = [{"Logical_Node_Id": gpu, "Agent_Type": "GPU", "Name": "gfx942", "Product_Name": "Test GPU"} for gpu in GPUS]
    table("agent_info", "Node_Id Logical_Node_Id Agent_Type Name Product_Name", rows)


def write_stats(run, folder):
    rows = [{"Name": name, "Calls": calls, "TotalDurationNs": ns} for name, (calls, ns) in sums(run.kernels).items()]
    columns = "Name Calls TotalDurationNs AverageNs Percentage MinNs MaxNs StdDev"
    save_table(Path(folder, f"{run.pid}_kernel_stats.csv"), columns, rows)


def json_dispatch(event, kernel_id):
    info = {"size": 72, "agent_id": {"handle": 9000 + event.device}, "queue_id": {"handle": 1}, "kernel_id": kernel_id}
    info |= {"dispatch_id": event.id, "private_segment_size": 0, "group_segment_size": 0}
    info |= {"workgroup_size": {"x": 64, "y": 1, "z": 1}, "grid_size": {"x": 1024, "y": 1, "z": 1}}
    return json_record(event, 4, 0) | {"dispatch_info": info, "stream_id": {"handle": 1}}


def json_record(event, kind, operation):
    record = {"size": 184, "kind": kind, "operation": operation, "thread_id": 1}
    record["correlation_id"] = {"internal": event.id, "external": 0}
    return record | {"start_timestamp": event.start, "end_timestamp": event.end}


def json_process(run):
    domains = {
        "HIP_RUNTIME_API": list(sums(run.hip)),
        "HSA_CORE_API": list(sums(run.hsa)),
        "MARKER_CORE_API": ["roctxRangePushA"],
        "MEMORY_COPY": ["MEMORY_COPY_NONE", TO_DEVICE, TO_HOST],
        "KERNEL_DISPATCH": ["KERNEL_DISPATCH_COMPLETE"],
    }

    def record(event, domain):
        return json_record(event, list(domains).index(domain), domains[domain].index(event.name))

    def copy(event):
        source, destination = ({"handle": 9000 + end} for end in ends_of(event))
        ends = {"src_agent_id": source, "dst_agent_id": destination}
        return record(event, "MEMORY_COPY") | ends | {"bytes": 4096, "stream_id": {"handle": 1}}

    kernel_ids = {name: number for number, name in enumerate([*sums(run.kernels), "never_ran"], 1)}
    return {
        "metadata": {"pid": run.pid},
        "agents": [
            {"id": {"handle": 9000 + each}, "logical_node_id": each, "name": "gfx942", "product_name": "Test GPU"}
            for each in (CPU, *GPUS)
        ],
        "strings": {
            "buffer_records": [{"kind": kind, "operations": names} for kind, names in domains.items()],
            "marker_api": [{"key": each.id, "value": each.name} for each in run.markers],
        },
        "kernel_symbols": [{"kernel_id": number, "formatted_kernel_name": name} for name, number in kernel_ids.items()],
        "buffer_records": {
            "kernel_dispatch": [json_dispatch(each, kernel_ids[each.name]) for each in run.kernels],
            "hip_api": [record(each, "HIP_RUNTIME_API") for each in run.hip],
            "hsa_api": [record(each, "HSA_CORE_API") for each in run.hsa],
            "marker_api": [json_record(each, 2, 0) for each in run.markers],
            "memory_copy": [copy(each) for each in run.copies],
        },
    }


def write_json(run, folder, **style):
    Path(folder).mkdir(parents=True, exist_ok=True)
    text = json.dumps({"rocprofiler-sdk-tool": [json_process(run)]}, **style)
    Path(folder, f"{run.pid}_results.json").write_text(text)


ROCPD_TABLES = {
    "metadata": "tag value",
    "string": "string",
    "info_node": "hostname",
    "info_process": "nid pid",
    "info_thread": "nid pid tid",
    "info_agent": "type absolute_index logical_index type_index name product_name",
    "info_kernel_symbol": "kernel_name display_name sgpr_count arch_vgpr_count accum_vgpr_count",
    "info_pmc": "name",
    "pmc_event": "event_id pmc_id value",
    "event": "category_id stack_id parent_stack_id correlation_id extdata",
    "region": "nid pid tid start end name_id event_id",
    "memory_copy": "nid pid tid start end name_id dst_agent_id src_agent_id size queue_id stream_id event_id",
    "kernel_dispatch": "nid pid tid agent_id kernel_id dispatch_id queue_id stream_id start end private_segment_size "
    f"group_segment_size {DIMS.lower()} region_name_id event_id",
}
GUID = "00000797-0000-7000-8000-000000000000"


def write_rocpd(run, folder):
    """Its keys differ from the numbers that they stand for, so that a missing join shows."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(Path(folder, f"{run.pid}_results.db"))
    for table, columns in ROCPD_TABLES.items():
        listed = ", ".join(f'"{name}" DEFAULT 1' for name in columns.split())
        database.execute(f"CREATE TABLE rocpd_{table}_0 (id INTEGER PRIMARY KEY, guid DEFAULT '{GUID}', {listed})")
        database.execute(f"CREATE VIEW rocpd_{table} AS SELECT * FROM rocpd_{table}_0")

    def add(table, **row):
        names, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
        return database.execute(f"INSERT INTO rocpd_{table}_0 ({names}) VALUES ({marks})", [*row.values()]).lastrowid

    def timed(event, category, extdata="{}"):
        event_id = add("event", category_id=add("string", string=category), stack_id=event.id, extdata=extdata)
        return {"start": event.start, "end": event.end, "event_id": event_id}

    add("metadata", tag="schema_version", value="3")
    add("info_node", hostname="node7")
    add("info_process", pid=run.pid)
    add("info_thread", tid=1)
    about = {"name": "gfx942", "product_name": "Test GPU"}
    agents = {
        each: add("info_agent", id=90 + each, type="GPU" if each else "CPU", logical_index=each, **about)
        for each in (CPU, *GPUS)
    }
    symbols = {
        name: add("info_kernel_symbol", kernel_name=name, display_name=name)
        for name in ["never_ran", *sums(run.kernels)]
    }
    for each in run.kernels:
        ids = {"agent_id": agents[each.device], "kernel_id": symbols[each.name], "dispatch_id": each.id}
        add("kernel_dispatch", **ids, workgroup_size_x=64, grid_size_x=1024, **timed(each, "KERNEL_DISPATCH"))
    for category, calls in [("HIP_RUNTIME_API_EXT", run.hip), ("HSA_CORE_API", run.hsa)]:
        for each in calls:
            add("region", name_id=add("string", string=each.name), **timed(each, category))
    for each in run.markers:
        times = timed(each, "MARKER_CORE_RANGE_API", json.dumps({"message": each.name}))
        add("region", name_id=add("string", string="roctxThreadRangeA"), **times)
    for each in run.copies:
        ends = dict(zip(["src_agent_id", "dst_agent_id"], map(agents.get, ends_of(each))))
        add("memory_copy", name_id=add("string", string=each.name), size=4096, **ends, **timed(each, "MEMORY_COPY"))
    database.commit()
    database.close()


def v2_copy_name(copy):
    return "CopyDeviceToHost" if copy.name == TO_HOST else "CopyHostToDevice"


def marker_edges(run):
    """(text, time) of each push or mark, and ("", time) of each pop."""
    pops = [("", each.end) for each in run.markers if each.end > each.start]
    return sorted([(each.name, each.start) for each in run.markers] + pops, key=lambda edge: edge[1])


def write_v2_csv(run, folder):
    def table(name, columns, rows):
        save_table(Path(folder, f"{name}_{run.pid}.csv"), columns, rows, quoted_header=False)

    columns = "Dispatch_ID GPU_ID Queue_ID PID TID Grid_Size Workgroup_Size LDS_Per_Workgroup Scratch_Per_Workitem "
    columns += "Arch_VGPR Accum_VGPR SGPR Wave_Size Kernel_Name Start_Timestamp End_Timestamp Correlation_ID"
    ids = [{"Dispatch_ID": each.id - 1, "GPU_ID": each.device, "PID": run.pid} for each in run.kernels]
    named = [{**span(each), "Kernel_Name": f"{each.name} (.kd)"} for each in run.kernels]
    table("results", columns, [one | other for one, other in zip(ids, named)])
    for name, calls in [("hip", run.hip), ("hsa", run.hsa)]:
        rows = [{**span(each), "Domain": f"{name.upper()}_API_DOMAIN", "Function": each.name} for each in calls]
        table(f"{name}_api_trace", "Domain Function Start_Timestamp End_Timestamp Correlation_ID", rows)
    # --hip-trace lists the kernels a second time.
    operations = [(each, "KernelExecution", each.name) for each in run.kernels]
    operations += [(each, v2_copy_name(each), "") for each in run.copies]
    rows = [
        {**span(each), "Stop_Timestamp": each.end, "Domain": "HIP_OPS_DOMAIN", "Operation": what, "Kernel_Name": name}
        for each, what, name in operations
    ]
    table("hcc_ops_trace", "Domain Operation Kernel_Name Start_Timestamp Stop_Timestamp Correlation_ID", rows)
    rows = [
        {"Domain": "ROCTX_DOMAIN", "ROCTX_ID": 0, "Message": text, "Timestamp": time}
        for text, time in marker_edges(run)
    ]
    table("roctx_trace", "Domain ROCTX_ID Message Timestamp", rows)


def write_v2_json(run, folder, kernel_categories=("gpu", "GPU")):
    def event(each, name, category, lane, thread):
        times = {"ts": str(each.start // 1000), "dur": str(each.end // 1000 - each.start // 1000)}
        return {"ph": "X", "name": name, "cat": category, "pid": lane, "tid": thread, "args": {"cid": each.id}, **times}

    listed = [{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "CPU"}}]
    listed += [event(each, v2_copy_name(each), "COPY", 3, 0) for each in run.copies]
    listed += [event(each, each.name, "CPU", 1, 1) for each in run.hip + run.hsa]
    # ROCTx calls have no end, and the plugin's subtraction wraps around.
    for name, time in marker_edges(run):
        listed.append(event(Event(0, name, time, 0), name, "CPU", 1, 1) | {"dur": str(2**64 - time // 1000)})
    listed += [event(each, each.name, kind, 2, each.device + 1) for kind in kernel_categories for each in run.kernels]
    listed += [{"ph": "s", "name": "dep", "cat": "DataFlow", "id": 1, "ts": 5}]
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, f"{run.pid}_output.json").write_text(json.dumps({"traceEvents": listed}, sort_keys=True))


def write_v1(run, folder):
    columns = "Index KernelName gpu-id queue-id queue-index pid tid grd wgr lds scr arch_vgpr accum_vgpr sgpr "
    columns += "wave_size sig obj DispatchNs BeginNs EndNs CompleteNs"
    rows = [
        {"Index": each.id - 1, "KernelName": f"{each.name} [clone .kd]", "gpu-id": each.device, "pid": run.pid}
        | {"BeginNs": each.start, "EndNs": each.end}
        for each in run.kernels
    ]
    save_table(Path(folder, "results.csv"), columns, rows)
