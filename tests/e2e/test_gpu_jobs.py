"""Unedited PyTorch jobs on a real NVIDIA GPU: the step clock, `aorta explain`, and the switches."""

import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import pytest
from harness import RUN, SOURCE, aorta, cautions, cells, load, metrics, sweep, write
from launching import torchrun

pytestmark = [
    pytest.mark.usefixtures("gpu_turn"),
    pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch"),
]

# It never ends. {noise} is where its pictures get their noise from.
CONVOLUTIONS = """import random, time, torch
class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return 1 << 20
    def __getitem__(self, index):
        time.sleep(0.001)
        return torch.full((3, 64, 64), float(index % 7)) + {noise}
torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Conv2d(3, 32, 3), torch.nn.GELU(), torch.nn.Conv2d(32, 8, 3)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), 1e-5)
for pictures in torch.utils.data.DataLoader(Pictures(), 32):
    loss = model(pictures.cuda()).square().mean()
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print("loss", loss.item())
"""


def explain(*arguments):
    return json.loads(aorta("explain", "--format", "json", *arguments).stdout)


def test_ranks_are_timed_and_then_record_the_same_steps():
    program = """import torch
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(256, 256).cuda())
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    model(torch.ones(32, 256, device="cuda")).sin().sum().backward()
    optimizer.step()"""
    write("job.py", program)
    sweep(None, "--strict", "--launcher", torchrun(2), steps=10, collect=["torch"], command=["job.py"])
    traces = [load(path)["traceEvents"] for path in RUN.rglob("*.pt.trace.json")]
    first, second = ({each["name"] for each in events if each["name"].startswith("ProfilerStep")} for events in traces)
    assert first == second != set()
    for events in traces:
        assert sum(each.get("cat") == "kernel" and "sin_kernel" in each["name"] for each in events) == len(first)
    assert metrics()["items_per_s"] == pytest.approx(64_000 / metrics()["steady_step_time_ms"])


@pytest.mark.parametrize(
    "switch", ["channels_last", "convolution_search", "expandable_segments", "fused_optimizer", "torch_compile"]
)
def test_a_switch_has_an_effect_and_keeps_the_loss(switch):
    command = [sys.executable, write("job.py", CONVOLUTIONS.format(noise=0)).name]
    sweep(None, "--strict", "--same", "loss=1%", steps=10, mitigation_axis=["none", switch], command=command)
    assert len(cells()) == 2 and "no effect" not in cautions()
    assert "differs" not in aorta("sweep", "report", RUN).stdout


@pytest.mark.parametrize("switches", ["mixed_precision", "pinned_memory", "torch_compile,mixed_precision"])
def test_dropout_draws_the_same_and_a_reused_buffer_is_uploaded_whole(switches):
    program = """import torch
torch.manual_seed(0)
model, batch = torch.nn.TransformerEncoderLayer(128, 2, 256, 0.3, batch_first=True).cuda(), torch.empty(4, 64, 128)
types = []
model.linear1.register_forward_hook(lambda layer, inputs, output: types.append(output.dtype))
outputs = [model(batch.normal_().to("cuda:0")).detach() for _ in range(4)]
torch.save(outputs, "outputs.pt")
print(types[-1], outputs[-1].dtype, vars(model).get("_compiled_call_impl"))"""
    run = [sys.executable, write("job.py", program)]
    subprocess.run(run, check=True)
    Path("outputs.pt").rename("before.pt")
    inside = "bfloat16" if "precision" in switches else "float32"
    assert aorta("apply", switches, "--", *run).stdout == f"torch.{inside} torch.float32 None\n"
    compare = "import torch; a, b = (torch.load(f) for f in ('before.pt', 'outputs.pt')); "
    compare += "torch.testing.assert_close(a, b, atol=0.1, rtol=0)"
    subprocess.run([sys.executable, "-c", compare], check=True)


@pytest.mark.parametrize("size", [8, 1 << 21], ids=["small", "large"])
@pytest.mark.parametrize("non_blocking", [False, True])
def test_an_upload_is_whole_when_it_returns_and_has_not_waited_for_other_work(size, non_blocking):
    program = f"""import torch
busy, other = torch.ones(8192, 8192, device="cuda"), torch.cuda.Stream()
sums, was_busy = [], []
for batch in torch.utils.data.DataLoader([torch.ones({size})] * 8):
    busy @ busy @ busy
    labels = batch.to("cuda", non_blocking={non_blocking})
    was_busy.append(not torch.cuda.current_stream().query())
    batch.numpy()[:] = 0
    sums.append(labels.sum())
    with torch.cuda.stream(other):
        sums.append(labels.sum())
    other.synchronize()
print({{int(each) for each in sums}}, was_busy[-1])"""
    assert aorta("apply", "pinned_memory", "--", sys.executable, "-c", program).stdout == f"{{{size}}} True\n"


# Each leaves a copy on its way while the GPU is busy, and gets `turn` back only if the next upload waits for that.
COPIES_ON_THEIR_WAY = {
    "a download": 'result = (turn * busy @ busy / 8192)[0, :1].to("cpu", non_blocking=True).cuda()',
    "a download into a batch": "result = batch.copy_((turn * busy @ busy / 8192)[0, :1], non_blocking=True).cuda()",
    "an upload from a buffer": """busy @ busy
    result = staging.fill_(turn).to("cuda", non_blocking=True)
    torch.ones(1).cuda()
    staging.fill_(-1)""",
}


@pytest.mark.parametrize("case", COPIES_ON_THEIR_WAY)
def test_an_upload_still_waits_for_the_programs_own_copies(case):
    program = f"""import torch
busy, staging, results = torch.ones(8192, 8192, device="cuda"), torch.zeros(1, pin_memory=True), []
for turn, batch in enumerate(torch.utils.data.DataLoader(torch.zeros(4))):
    {COPIES_ON_THEIR_WAY[case]}
    results.append(result)
print(*(round(each.item()) for each in results))"""
    assert aorta("apply", "pinned_memory", "--", sys.executable, "-c", program).stdout == "0 1 2 3\n"


def test_unusual_tensors_are_uploaded_as_without_the_switch():
    program = """import torch
torch.nn.LazyLinear(3).cuda()(torch.ones(2).cuda())
mask = torch.ones(1, 512, 512).expand(8, 512, 512).cuda()
quantized = torch.quantize_per_tensor(torch.ones(4), 0.5, 0, torch.qint8).cuda()
mapped = torch.vmap(lambda row: row.cuda())(torch.ones(2, 3))
converted = torch.ones(4, 2, 300, 300).to(0, torch.half, True, memory_format=torch.channels_last)
print(*(int(each.float().sum()) for each in (mask, quantized.dequantize(), mapped, converted)), converted.stride())"""
    printed = aorta("apply", "pinned_memory", "--", sys.executable, "-c", program).stdout
    assert printed == "2097152 4 6 720000 (180000, 1, 600, 2)\n"


def test_workers_that_would_change_the_data_are_rejected():
    answer = explain("--try", "--", sys.executable, write("job.py", CONVOLUTIONS.format(noise="random.gauss(0, 3)")))
    print(answer["tried"])
    first = answer["tried"][0]
    assert (first["switch"], first["verdict"]) == ("loader_workers", "differs") and first["ratio"] < 0.8
    assert "loader_workers" not in answer["kept"]


@pytest.mark.alone
def test_the_five_mistakes_of_the_sample_are_found_at_their_lines():
    answer = explain("--", sys.executable, str(SOURCE / "samples/slow_job.py"))
    print(answer["step"], [(each["kind"], each["where"].get("line"), each["gain_ns"]) for each in answer["findings"]])
    assert answer["step"]["measured"] and answer["fits"]
    places = {(each["kind"], each["where"].get("line")) for each in answer["findings"]}
    assert places >= {("data_loading", 18), ("alignment", 34), ("attention", 33), ("allocator", 58), ("optimizer", 55)}
