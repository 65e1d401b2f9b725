"""Made-up GPUs for the telemetry tests: folders for the stand-in NVML, and amdgpu's sysfs as the kernel lays it out."""

import ctypes
import struct
from ctypes import c_uint8, c_uint16, c_uint32, c_uint64
from pathlib import Path

from harness import write

MIB = 2**20


def write_files(folder, files):
    for name, content in files.items():
        if content is not None:
            write(Path(folder) / name, content if isinstance(content, bytes) else str(content))


def nvidia_gpu(index, **changes):
    """A busy GPU that draws 300 W. A figure that is changed to None is not supported."""
    files = {
        "name": "NVIDIA H100 80GB HBM3",
        "uuid": f"GPU-{index}fa1c0de-0000-1111-2222-333344445555",
        "bus": 0x10 + index,
        "millijoules_per_update": 30_000,
        "instant_milliwatts": 290_000,
        "milliwatts": 280_000,
        "used_bytes": 300 * MIB,
        "sm_mhz": 1980,
        "memory_mhz": 2619,
        "degrees": 60 + index,
        "busy": 100,
        "reasons": 0,
    }
    write_files(f"nvml/{index}", {**files, **changes})
    Path(f"nvml/{index}/processes").mkdir(exist_ok=True)


def fields(kind, names):
    return [(name, kind) for name in names.split()]


# The structs of kgd_pp_interface.h, each as far as the last field that matters here.
CLOCKS = "gfxclk socclk uclk vclk0 dclk0 vclk1 dclk1".split()
V1_1 = [
    *fields(c_uint16, "temperature_edge temperature_hotspot temperature_mem"),
    *fields(c_uint16, "temperature_vrgfx temperature_vrsoc temperature_vrmem"),
    *fields(c_uint16, "average_gfx_activity average_umc_activity average_mm_activity average_socket_power"),
    *fields(c_uint64, "energy_accumulator system_clock_counter"),
    *[(f"average_{clock}_frequency", c_uint16) for clock in CLOCKS],
    *[(f"current_{clock}", c_uint16) for clock in CLOCKS],
    ("throttle_status", c_uint32),
    *fields(c_uint16, "current_fan_speed pcie_link_width pcie_link_speed padding"),
    *fields(c_uint32, "gfx_activity_acc mem_activity_acc"),
    ("temperature_hbm", c_uint16 * 4),
]
V1_3 = [
    *V1_1,
    ("firmware_timestamp", c_uint64),
    *fields(c_uint16, "voltage_soc voltage_gfx voltage_mem padding1"),
    ("indep_throttle_status", c_uint64),
]
MI300 = [
    *fields(c_uint16, "temperature_hotspot temperature_mem temperature_vrsoc curr_socket_power"),
    *fields(c_uint16, "average_gfx_activity average_umc_activity"),
]
ENERGY = fields(c_uint64, "energy_accumulator system_clock_counter")
RESIDENCIES = [
    *fields(c_uint32, "accumulation_counter prochot_residency_acc ppt_residency_acc socket_thm_residency_acc"),
    *fields(c_uint32, "vr_thm_residency_acc hbm_thm_residency_acc gfxclk_lock_status"),
]
V1_7 = [*MI300, ("mem_max_bandwidth", c_uint64), *ENERGY, *RESIDENCIES]
V2_2 = [
    *fields(c_uint16, "temperature_gfx temperature_soc"),
    ("temperature_core", c_uint16 * 8),
    ("temperature_l3", c_uint16 * 2),
    *fields(c_uint16, "average_gfx_activity average_mm_activity"),
    ("system_clock_counter", c_uint64),
    *fields(c_uint16, "average_socket_power average_cpu_power average_soc_power average_gfx_power"),
    ("average_core_power", c_uint16 * 8),
    *[(f"average_{clock}_frequency", c_uint16) for clock in "gfxclk socclk uclk fclk vclk dclk".split()],
    *[(f"current_{clock}", c_uint16) for clock in "gfxclk socclk uclk fclk vclk dclk".split()],
    ("current_coreclk", c_uint16 * 8),
    ("current_l3clk", c_uint16 * 2),
    ("throttle_status", c_uint32),
    ("fan_pwm", c_uint16),
    ("padding", c_uint16 * 3),
    ("indep_throttle_status", c_uint64),
]
V3_0 = [
    *fields(c_uint16, "temperature_gfx temperature_soc"),
    ("temperature_core", c_uint16 * 16),
    *fields(c_uint16, "temperature_skin average_gfx_activity average_vcn_activity"),
    ("average_ipu_activity", c_uint16 * 8),
    ("average_core_c0_activity", c_uint16 * 16),
    *fields(c_uint16, "average_dram_reads average_dram_writes average_ipu_reads average_ipu_writes"),
    ("system_clock_counter", c_uint64),
    ("average_socket_power", c_uint32),
    ("average_ipu_power", c_uint16),
    *fields(c_uint32, "average_apu_power average_gfx_power average_dgpu_power average_all_core_power"),
    ("average_core_power", c_uint16 * 16),
    *fields(c_uint16, "average_sys_power stapm_power_limit current_stapm_power_limit"),
    ("average_frequencies", c_uint16 * 8),
    ("current_coreclk", c_uint16 * 16),
    *fields(c_uint16, "current_core_maxfreq current_gfx_maxfreq"),
    *[(f"throttle_residency_{name}", c_uint32) for name in "prochot spl fppt sppt thm_core thm_gfx thm_soc".split()],
    ("time_filter_alphavalue", c_uint32),
]
TABLES = {
    (1, 1): V1_1,
    (1, 3): V1_3,
    (1, 4): [*MI300, ("vcn_activity", c_uint16 * 4), *ENERGY, ("throttle_status", c_uint32)],
    (1, 5): [*MI300, ("vcn_activity", c_uint16 * 4), ("jpeg_activity", c_uint16 * 32), *ENERGY],
    (1, 6): [*MI300, *ENERGY, *RESIDENCIES],
    (1, 7): V1_7,
    (1, 8): V1_7,
    (1, 99): V1_7,  # one that does not exist yet
    (2, 2): V2_2,
    (3, 0): V3_0,
}


def attribute_list(values):
    """Revision 1.9. The ids of amdgpu_metrics_attr_id follow the order of revision 1.7's fields."""
    types = {c_uint16: (2, "H"), c_uint32: (4, "I"), c_uint64: (6, "Q")}
    current_gfxclk = struct.pack("<Q8H", 1 << 24 | 2 << 20 | 33 << 10 | 8, *[2100] * 8)
    body = current_gfxclk
    for number, (name, kind) in enumerate(V1_7):
        code, letter = types[kind]
        absent = 2 ** (8 * ctypes.sizeof(kind)) - 1
        body += struct.pack(f"<Q{letter}", code << 20 | number << 10 | 1, values.get(name, absent) & absent)
    return struct.pack("<HBBi", 8 + len(body), 1, 9, len(V1_7) + 1) + body


def gpu_metrics(revision, **values):
    """As the driver does, fill with ones and then set those fields that the revision has."""
    if revision == (1, 9):
        return attribute_list(values)

    class Table(ctypes.Structure):
        _fields_ = [("size", c_uint16), ("format", c_uint8), ("content", c_uint8), *TABLES[revision]]

    table = Table.from_buffer_copy(b"\xff" * ctypes.sizeof(Table))
    table.size, (table.format, table.content) = ctypes.sizeof(Table), revision
    for name in values.keys() & dict(TABLES[revision]).keys():
        setattr(table, name, values[name])
    return bytes(table)


def amd_gpu(node, version=90402, bus=None, partition=0, **changes):
    """A busy GPU that draws 400 W, as node `node` of the topology. Return the folder of its PCI device."""
    bus = node if bus is None else bus
    properties = {
        "location_id": bus << 8 | partition,
        "domain": 1,
        "gfx_target_version": version,
        "drm_render_minor": 127 + node,
        "unique_id": 0xF000_0000_0000_0000 + node,
    }
    topology = {"gpu_id": f"{5000 + node}\n", "properties": "".join(f"{k} {v}\n" for k, v in properties.items())}
    write_files(f"sys/class/kfd/kfd/topology/nodes/{node}", topology)
    write_files("sys/class/kfd/kfd/topology/nodes/0", {"gpu_id": "0\n", "properties": "gfx_target_version 0\n"})
    folder = Path(f"sys/bus/pci/devices/0001:{bus:02x}:00.0")
    sensors = {
        "power1_input": 400_000_000,
        "freq1_input": 2_100_000_000,
        "freq2_input": 1_300_000_000,
        "temp2_input": 70_000 + 1000 * bus,
        **changes,
    }
    write_files(folder / "hwmon/hwmon3", {name: f"{value}\n" for name, value in sensors.items() if value is not None})
    write_files(folder, {"mem_info_vram_used": f"{9000 * MIB}\n", "gpu_busy_percent": "100\n"})
    return folder


def on_amd(*nodes, pid="$$"):
    """Shell that makes a process known to the driver, with a queue and 512 MiB on each of these nodes."""
    process = f"sys/class/kfd/kfd/proc/{pid}"
    return "".join(
        f"mkdir -p {process}/queues/{queue}; echo {512 * MIB} > {process}/vram_{5000 + node}; "
        f"printf {5000 + node} > {process}/queues/{queue}/gpuid; "
        for queue, node in enumerate(nodes)
    )


def on_nvidia(*indices, pid="$$", used=512 * MIB):
    return "".join(f"echo {used} > nvml/{index}/processes/{pid}; " for index in indices)
