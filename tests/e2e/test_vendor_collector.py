"""A collector that is built on the installed SDK alone gets all of `aorta explain`."""

import json
import subprocess

import pytest
from harness import PREFIX, aorta, write

# In each step the host works for 3 ms on one line, and then launches a kernel of 1 ms and waits for it.
COLLECTOR = r"""#include <aorta/plugin.hpp>
namespace sdk = aorta::sdk;

static bool recognise(const sdk::Call&, const std::string& path, bool is_folder) {
  return !is_folder && path.find(".acme") != std::string::npos;
}

static void read_files(const sdk::Call&, const sdk::Input&, const sdk::Sink& sink) {
  const sdk::Process process(sink, {});
  sdk::Stream stream(process);
  const auto range = [&](const char* name, uint32_t kind, uint32_t role, int64_t from_us, int64_t to_us, uint64_t id) {
    aorta_range record{sink.intern(name, kind), kind, 1000 * from_us, 1000 * to_us, id, 1, role};
    stream.push(record);
  };
  for (uint64_t step = 1; step <= 8; ++step) {
    const auto at = static_cast<int64_t>(4020 * step);
    range("turn", AORTA_KIND_MARKER, AORTA_ROLE_STEP, at, at + 4020, 0);
    range("acmeGo", AORTA_KIND_API_CALL, AORTA_ROLE_LAUNCH, at + 3000, at + 3005, 2 * step);
    range("acmeHold", AORTA_KIND_API_CALL, AORTA_ROLE_WAIT, at + 3006, at + 4015, 2 * step + 1);
    stream.push(aorta_dispatch{sink.intern("solve", AORTA_KIND_KERNEL), 0, 1000 * (at + 3010), 1000 * (at + 4010), step,
                               2 * step, 1, 1});
    if (sink.wants_links())
      stream.push(aorta_frame{sink.intern("mesh", AORTA_KIND_OTHER), AORTA_FRAME_LINE, 1000 * (at + 1),
                              1000 * (at + 2999), 1, sink.intern("solver.py", AORTA_KIND_OTHER), 42});
  }
}

static sdk::Plugin describe() {
  sdk::Plugin plugin;
  plugin.name = "acme";
  plugin.version = "1.0.0";
  plugin.summary = "A made-up recording";
  plugin.collector.recognise = recognise;
  plugin.collector.read = read_files;
  return plugin;
}

AORTA_DEFINE_PLUGIN(describe)
"""


@pytest.mark.slow
def test_its_records_give_findings_and_the_check_says_what_it_lacks():
    source, sample = write("acme.cpp", COLLECTOR), write("run.acme", "x")
    compiler = ["c++", "-std=c++17", "-shared", "-fPIC", "-I", PREFIX / "include"]
    subprocess.run([*compiler, source, "-o", "aorta-acme.so"], check=True)
    first = json.loads(aorta("explain", sample, "--plugin-path", ".", "--format", "json").stdout)["findings"][0]
    assert (first["kind"], first["where"]["file"], first["where"]["line"]) == ("host_work", "solver.py", 42)
    assert first["gain_ns"] == pytest.approx(3e6, rel=0.1)
    checked = aorta("plugins", "check", "./aorta-acme.so", "--sample", sample).stdout.splitlines()
    lacking = [line for line in checked if "gives explain" in line and "SKIP" in line.upper()]
    assert len(lacking) == 2 and "operators" in lacking[0] and "shapes" in lacking[1]
