"""What the switches do to a program, and what they must leave alone, with real PyTorch on the CPU."""

import sys

import pytest
from harness import aorta, cautions, metrics, sweep, write
from launching import torchrun
from test_torch_recording import PYTHON

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PYTHON, reason="AORTA_TORCH_PYTHON is not set")]


def test_an_iterable_dataset_gets_no_workers_and_the_switch_says_so():
    program = """import torch
class Numbers(torch.utils.data.IterableDataset):
    def __iter__(self):
        return iter(range(5))
assert len(list(torch.utils.data.DataLoader(Numbers()))) == 5"""
    write("job.py", program)
    sweep(None, "--strict", mitigation_axis=["none", "loader_workers"], command=[PYTHON, "job.py"])
    assert "the switch loader_workers had no effect" in cautions()


def test_apply_runs_the_whole_job_with_its_switches():
    program = """import sys, torch
model = torch.nn.Conv2d(3, 4, 3)
optimizer = torch.optim.AdamW(model.parameters(), 0.1)
output = model(torch.ones(2, 3, 8, 8))
loader = torch.utils.data.DataLoader(range(4), 2)
defaults = optimizer.defaults
print(defaults["fused"], defaults["lr"], output.is_contiguous(), loader.num_workers > 0, len(loader))
sys.exit(7)"""
    switches = "fused_optimizer,channels_last,loader_workers,pinned_memory,tf32"
    assert aorta("apply", switches, "--", PYTHON, "-c", program, status=7).stdout == "True 0.1 False True 2\n"
    assert "Did you mean 'tf32'" in aorta("apply", "tf3", "--", sys.executable, status=1).stderr


def test_a_copy_of_a_compiled_model_keeps_its_own_weights_and_can_be_saved():
    program = """import copy, io, torch
model, ones = torch.nn.Linear(1, 1, bias=False), torch.ones(1)
model.weight.data.fill_(2)
model(ones)
snapshot = copy.deepcopy(model)
model.weight.data.fill_(3)
torch.save(model, io.BytesIO())
print(snapshot(ones).item(), model(ones).item(), torch._dynamo.utils.counters["stats"]["unique_graphs"])"""
    assert aorta("apply", "torch_compile", "--", PYTHON, "-c", program).stdout == "2.0 3.0 1\n"


@pytest.mark.parametrize("switch", ["torch_compile", "mixed_precision"])
def test_a_switched_model_can_be_used_in_all_the_ways_of_a_plain_one(switch):
    program = """import torch, torch.utils.checkpoint
model, x = torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.Dropout(0.1)), torch.ones(4, 8)
for _ in range(2):
    torch.utils.checkpoint.checkpoint(model, x, use_reentrant=False).sum().backward()
calls = []
hook = model[0].register_forward_hook(lambda *_: calls.append(1))
model(x)
hook.remove()
assert calls == [1]

model.eval()
exact = model.forward(x)
made = torch.jit.script(model), torch.jit.trace(model, x, check_trace=False), torch.fx.symbolic_trace(model)
assert all(torch.equal(each(x), exact) for each in (*made, torch.export.export(model, (x,)).module()))
replica = model._replicate_for_data_parallel()
replica._modules["0"] = torch.nn.Identity()
assert torch.equal(replica(x), x)
print("done")"""
    assert aorta("apply", switch, "--", PYTHON, write("job.py", program)).stdout == "done\n"


def test_mixed_precision_stays_inside_its_model_and_does_not_keep_it_alive():
    program = """import dataclasses, torch, weakref
@dataclasses.dataclass
class Output:
    values: list
    inside: torch.dtype
class Model(torch.nn.Linear):
    def forward(self, x):
        y = super().forward(x)
        return Output([y], y.dtype)
model, x = Model(8, 8), torch.ones(4, 8)
model(x)
output = model(x)
print(output.inside, output.values[0].dtype, torch.nn.Dropout(0.1)(x.bfloat16()).dtype)
weight = weakref.ref(model.weight)
del model, output
print(weight())"""
    printed = aorta("apply", "mixed_precision", "--", PYTHON, write("job.py", program)).stdout
    assert printed == "torch.bfloat16 torch.float32 torch.bfloat16\nNone\n"


def test_pinned_memory_leaves_a_programs_own_graph_whole():
    program = """import torch
print(torch.compile(lambda x: x.to(torch.float16) + 1, fullgraph=True, backend="eager")(torch.ones(1)))"""
    printed = aorta("apply", "pinned_memory", "--", PYTHON, "-c", program).stdout
    assert printed == "tensor([2.], dtype=torch.float16)\n"


def test_pinned_memory_leaves_lazy_modules_and_unusual_batches_alone():
    program = """import weakref, torch
lazy = torch.nn.LazyLinear(3).to("cpu")
cycle = {"pixels": torch.ones(2)}
cycle["parent"] = cycle
pixels = weakref.ref(next(iter(torch.utils.data.DataLoader([torch.ones(2)]))))
print(pixels())
batch = next(iter(torch.utils.data.DataLoader([0], collate_fn=lambda _: cycle)))
print(lazy(batch["pixels"].to(tensor=torch.ones(1))).shape)"""
    assert aorta("apply", "pinned_memory", "--", PYTHON, "-c", program).stdout == "None\ntorch.Size([3])\n"


def test_the_batches_of_all_ranks_count_under_a_compiled_model_too():
    program = """import torch
torch.distributed.init_process_group("gloo")
model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8))
optimizer = torch.optim.SGD(model.parameters(), 0.01)
while True:
    model(torch.ones(32, 8)).sum().backward()
    optimizer.step()"""
    keys = {"launcher": torchrun(2), "mitigation_axis": ["torch_compile"], "command": [write("job.py", program).name]}
    sweep(None, "--strict", steps=10, **keys)
    figures = metrics("torch_compile")
    assert figures["items_per_s"] == pytest.approx(64_000 / figures["steady_step_time_ms"])
