"""A made-up job on a made-up GPU, written as Kineto, XLA and nsys write theirs."""

import json
import sqlite3
from dataclasses import dataclass, field

from harness import write

BASE_NS = 1_790_857_026_000_000_000
START_NS = 7_357_972_838_113_574
GEMM = "sm90_xmma_gemm_bf16"
ADD = "void at::native::vectorized_elementwise_kernel<4, Add>(int)"


@dataclass
class Job:
    """The host runs ahead, and one stream takes the work in order. Times are nanoseconds."""

    host: int = START_NS
    gpu: int = START_NS
    events: list = field(default_factory=list)

    def note(self, category, name, start, end, **arguments):
        self.events.append((category, name, start, end, arguments))

    def launch(self, name, ns, category="kernel", call="cudaLaunchKernel", **arguments):
        correlation = len(self.events) + 1
        self.note("cuda_runtime", call, self.host, self.host + 8000, correlation=correlation)
        self.host += 10_000
        start = max(self.gpu + 1000, self.host)
        self.gpu = start + ns
        self.note(category, name, start, self.gpu, device=0, stream=7, correlation=correlation, **arguments)

    def within(self, name, work, category="cpu_op", **arguments):
        start = self.host
        self.host += 1000
        work()
        self.host += 1000
        self.note(category, name, start, self.host, **arguments)

    def wait(self):
        start, self.host = self.host, max(self.host + 5000, self.gpu + 30_000)
        self.note("cuda_runtime", "cudaStreamSynchronize", start, self.host)

    def rest(self, ns):
        self.host += ns

    def step(self, plant=None, gemm_ns=1_000_000):
        self.within("load_batch", lambda: self.rest(20_000_000 if plant == "host" else 50_000), "user_annotation")
        memory, ns = ("Pageable", 4_000_000) if plant == "copy" else ("Pinned", 500_000)
        self.launch(f"Memcpy HtoD ({memory} -> Device)", ns, "gpu_memcpy", "cudaMemcpyAsync", bytes=25_000_000)
        shapes = {"Input Dims": [[4096, 1024], [1024, 2048]]}
        for _ in range(8):
            self.within("aten::mm", lambda: self.launch(GEMM, gemm_ns * (2 if plant == "kernel" else 1)), **shapes)
            self.within("aten::add", lambda: self.launch(ADD, 20_000))
            if plant == "sync":
                self.within("aten::item", self.wait)
                self.rest(200_000)
        for _ in range(2000 if plant == "launch" else 0):
            self.launch(ADD, 1000)
        self.launch("multi_tensor_apply_kernel", 100_000)
        if plant == "communication":
            self.launch("ncclDevKernel_AllReduce_Sum_f32_RING_LL", 3_000_000)

    def kernels(self):
        lengths = [end - start for category, _, start, end, _ in self.events if category == "kernel"]
        return len(lengths), sum(lengths)


def training(plant=None, steps=6, marker="ProfilerStep#{}", start=START_NS, **options):
    job = Job(start, start)
    for number in range(steps):
        job.within(marker.format(number), lambda: job.step(plant, **options), "user_annotation")
    return job


def microseconds(ns):
    return f"{ns // 1000}.{ns % 1000:03}"


def kineto_events(job, pid=737):
    for category, name, start, end, arguments in job.events:
        lane = '"pid": 0, "tid": 7' if "device" in arguments else f'"pid": {pid}, "tid": {pid}'
        yield (
            f'{{\n"ph": "X", "cat": "{category}", "name": "{name}", {lane},\n'
            f'"ts": {microseconds(start)}, "dur": {microseconds(end - start)}, "args": {json.dumps(arguments)}\n}}'
        )


def kineto(job, rank=None, pid=737):
    """Names stand unescaped, as PyTorch leaves them, and the rank follows the events."""
    ranked = "" if rank is None else f',\n"distributedInfo": {{"backend": "nccl", "rank": {rank}}}'
    events = ",\n".join(kineto_events(job, pid))
    return f'{{"schemaVersion": 1, "baseTimeNanoseconds": {BASE_NS},\n"traceEvents": [\n{events}\n]{ranked}}}'


def xla_json(job):
    def label(kind, pid, name, **more):
        return {"ph": "M", "pid": pid, "name": kind, "args": {"name": name}, **more}

    events = []
    for category, name, start, end, arguments in job.events:
        span = {"ph": "X", "name": name, "ts": (start - START_NS) / 1000, "dur": (end - start) / 1000}
        ids = {"correlation_id": str(arguments["correlation"])} if "correlation" in arguments else {}
        if category == "kernel":
            events += [{**span, "pid": 1, "tid": 14, "args": ids}, {**span, "pid": 1, "tid": 99}]
        elif category != "gpu_memcpy":
            events.append({**span, "pid": 701, "tid": 5, "args": {"step_num": "0"} if name == "train" else ids})
    events += [label("process_name", 1, "/device:GPU:0"), label("process_name", 701, "/host:CPU")]
    events += [label("thread_name", 1, "Stream #14(Compute)", tid=14), label("thread_name", 1, "XLA Ops", tid=99), {}]
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": events})


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    encoded = b""
    for number, value in fields:
        value = value.encode() if isinstance(value, str) else value
        is_text = isinstance(value, bytes)
        encoded += varint(number << 3 | 2 * is_text) + (varint(len(value)) + value if is_text else varint(value))
    return encoded


def xplane(job):
    kernels = [(name, start, end) for category, name, start, end, _ in job.events if category == "kernel"]
    ids = {name: number for number, name in enumerate(sorted({name for name, _, _ in kernels}), 1)}
    events = [
        (4, message((1, ids[name]), (2, (start - START_NS) * 1000), (3, (end - start) * 1000)))
        for name, start, end in kernels
    ]
    lines = [(3, message((2, lane), (3, 5000), *events)) for lane in ("Stream #14(Compute)", "XLA Ops")]
    names = [(4, message((1, number), (2, message((2, name))))) for name, number in ids.items()]
    return message((1, message((2, "/device:GPU:0"), *lines, *names)))


def write_nsys_export(job, path, pid=973):
    write(path, b"")
    ids = "start, end, globalPid, deviceId, streamId, correlationId"
    with sqlite3.connect(path) as database:
        database.executescript(f"""
            CREATE TABLE StringIds (id INTEGER PRIMARY KEY, value TEXT);
            CREATE TABLE CUPTI_ACTIVITY_KIND_KERNEL ({ids}, demangledName);
            CREATE TABLE CUPTI_ACTIVITY_KIND_MEMCPY ({ids}, bytes, copyKind, srcKind, dstKind);
            CREATE TABLE CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
            CREATE TABLE NVTX_EVENTS (start, end, globalTid, eventType, text, textId);""")

        def insert(table, *values):
            return database.execute(f"INSERT INTO {table} VALUES ({','.join('?' * len(values))})", values).lastrowid

        process = 1 << 48 | pid << 24
        for category, name, start, end, arguments in job.events:
            own, correlation = (start - START_NS, end - START_NS), arguments.get("correlation")
            if category == "kernel":
                insert("CUPTI_ACTIVITY_KIND_KERNEL", *own, process, 0, 7, correlation, insert("StringIds", None, name))
            elif category == "gpu_memcpy":
                memory = (arguments["bytes"], 1, int("Pinned" in name), 2)
                insert("CUPTI_ACTIVITY_KIND_MEMCPY", *own, process, 0, 7, correlation, *memory)
            elif category == "cuda_runtime":
                text = insert("StringIds", None, name + "_v7000")
                insert("CUPTI_ACTIVITY_KIND_RUNTIME", *own, process | pid, correlation, text)
            else:
                insert("NVTX_EVENTS", *own, process | pid, 59, name, None)
    database.close()


def nsys_gpu_trace(job, unit="ns"):
    rows = [f"Start ({unit}),Duration ({unit}),CorrId,GrdX,Bytes (MB),SrcMemKd,DstMemKd,Device,Strm,Name"]
    show = microseconds if unit == "us" else str
    for category, name, start, end, arguments in job.events:
        own = f"{show(start - START_NS)},{show(end - start)},{arguments.get('correlation')}"
        if category == "kernel":
            rows.append(f'{own},1,,,,NVIDIA H100 (0),7,"{name}"')
        elif category == "gpu_memcpy":
            rows.append(f"{own},,25.000,Pageable,Device,NVIDIA H100 (0),7,[CUDA memcpy Host-to-Device]")
    return "\n".join(rows) + "\n"
