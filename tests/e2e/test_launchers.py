"""Both rocprof collectors under AMD's real launcher scripts, each in a ROCm tree whose libraries are empty."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import RUN, STAND_INS, aorta, cells, corpus, lines, record, result, script, sweep, write

V3 = ["v3-6.2", "v3-6.3", "v3-6.4", "v3-7.0"]
V2 = ["v2-5.7", "v2-6.0", "v2-6.2", "v2-7.0"]
WORDS = ["a b", "", "*", "--", "-x", "%41", "$HOME", "'\"\\", "line\nbreak"]
TOOL = ["/usr/bin/python3", STAND_INS / "sdk_tool.py"]


@pytest.fixture(scope="session")
def rocm(tmp_path_factory):
    base = tmp_path_factory.mktemp("rocm")
    empty = base / "empty.so"
    subprocess.run(["cc", "-shared", "-o", empty, "-x", "c", "/dev/null"], check=True)

    def program_of(version):
        source = corpus().parent / "launchers" / version
        program = base / version / "bin" / f"rocprof{version[:2]}"
        if program.exists():
            return program
        text = next(source.glob("rocprofv*")).read_text().replace("@FULL_VERSION_STRING@", "1.0.0")
        write(program, text.replace("#!/usr/bin/env python3", "#!/usr/bin/python3")).chmod(0o755)
        for library in re.findall(r"ROCM_DIR\}?/(lib[\w/.-]+\.so[.\d]*)", text):
            write(base / version / library, empty.read_bytes())
        for definitions in source.glob("*.yaml"):
            write(base / version / "share/rocprofiler-sdk" / definitions.name, definitions.read_bytes())
        return program

    return program_of


def profile(program, options, *command, status=0, **keys):
    Path("seen.jsonl").unlink(missing_ok=True)
    env = {"ROCPROF_BIN": str(program)}
    return sweep(None, "--fresh", "--", *command, collect={program.name: options}, env=env, status=status, **keys)


def seen(program, options, architecture="unchecked"):
    """The settings of the tool library in each pass."""
    named = {} if architecture == "unchecked" else {"architecture": architecture}
    profile(program, options | named, *TOOL, architecture, *WORDS)
    assert result()["verdict"] == "pass", result()
    passes = [json.loads(line) for line in lines("seen.jsonl")]
    assert all(each["words"] == WORDS for each in passes)
    return passes


def counted(passes):
    return [name for each in passes for group in each["groups"] for name in group]


TRACES = {"kernel": "KERNEL", "hip": "HIP_COMPILER_API", "hip_runtime": "HIP_RUNTIME_API", "hsa": "HSA_CORE_API"}
TRACES |= {"memory_copy": "MEMORY_COPY", "marker": "MARKER_API", "scratch": "SCRATCH_MEMORY"}
# An option, the first version that has it, and what the tool library must be told.
OPTIONS = [
    ({"trace": list(TRACES)}, "6.2", {f"{name}_TRACE": "1" for name in TRACES.values()} | {"STATS": "1"}),
    ({"output_format": "json,pftrace", "stats": False}, "6.2", {"OUTPUT_FORMAT": "json,pftrace", "STATS": None}),
    ({"trace": "rccl", "output_format": "csv,otf2"}, "6.3", {"RCCL_API_TRACE": "1", "OUTPUT_FORMAT": "csv,otf2"}),
    ({"output_format": "rocpd"}, "7.0", {"OUTPUT_FORMAT": "rocpd"}),
    ({"pmc": "SQ_WAVES", "timing_pass": True}, "6.2", {"COUNTERS": "pmc: SQ_WAVES", "KERNEL_TRACE": None}),
    ({"pc_sampling": "host_trap", "pc_sampling_interval": 9}, "6.4", {"PC_SAMPLING_INTERVAL": "9"}),
    ({"pc_sampling": "stochastic"}, "7.0", {"PC_SAMPLING_METHOD": "stochastic", "PC_SAMPLING_UNIT": "cycles"}),
    ({"pmc": "TA_A,TA_B,TA_C", "multiplex": True, "multiplex_interval": 3}, "7.0", {"COUNTER_GROUPS_INTERVAL": "3"}),
]


@pytest.mark.parametrize("version", V3)
def test_each_option_of_rocprofv3_arrives_or_is_refused(rocm, version):
    for options, since, expected in OPTIONS:
        if version[3:] < since:
            assert "too old" in profile(rocm(version), options, "true", status=1).stderr, options
            continue
        last = seen(rocm(version), options)[-1]
        assert {name: last.get(name) for name in expected} == expected, options
    (only,) = seen(rocm(version), {"kernel_include_regex": "-?e", "summary_units": "usec"})
    wanted = [None, None] if version == "v3-6.2" else ["-?e", "usec"]
    assert [only.get("KERNEL_FILTER_INCLUDE_REGEX"), only.get("STATS_SUMMARY_UNITS")] == wanted


@pytest.mark.parametrize("version", V2)
def test_each_option_of_rocprofv2_arrives(rocm, version):
    traces = {"kernel": "KERNEL", "hip": "HIP_ACTIVITY", "hip_api": "HIP_API", "hsa": "HSA_ACTIVITY"}
    traces |= {"hsa_api": "HSA_API", "marker": "ROCTX", "roctx": "ROCTX", "sys": "HSA_API"}
    for trace, name in traces.items():
        shell = f'printf "<%s>" "$ROCPROFILER_{name}_TRACE" "$ROCPROFILER_PLUGIN_LIB" "$@" > words'
        profile(rocm(version), {"trace": trace}, "sh", "-c", shell, "sh", *WORDS)
        assert Path("words").read_text() == "".join(f"<{word}>" for word in ["1", "libfile_plugin.so", *WORDS])
    has_json = version >= "v2-6.2"
    profile(rocm(version), {"plugin": "json"}, "true", status=0 if has_json else 1)
    assert cells()["default"]["error_count"] == (0 if has_json else 1)


@pytest.mark.parametrize("version", V2 + V3)
def test_the_commands_own_ending_is_recorded(rocm, version):
    options = {"pmc": "SQ_WAVES"} if version in V3 else {}
    for ending, code, detector in [("kill -SEGV $$", -11, "sigsegv"), ("exit 139", 139, "exit_nonzero")]:
        profile(rocm(version), options, "sh", "-c", f"echo last words >&2; {ending}")
        assert (result()["exit_code"], result()["failure_detectors_fired"]) == (code, [f"tier1:{detector}"])
        assert record()["aorta"]["evidence"][0]["text"].endswith("stderr ends with: last words")
    profile(rocm(version), options, "sleep", "60", timeout_per_trial=1)
    assert result()["timed_out"]


@pytest.mark.parametrize("version", V3[2:])
def test_extra_counters_are_read_as_that_version_reads_them(rocm, version):
    names = counted(seen(rocm(version), {"sets": "speed_of_light", "pmc": "TCC_HIT[17]"}, "gfx942"))
    assert {"TCC_HIT[17]", "SQ_LEVEL_WAVES_ACCUM", "TCC_HIT_sum"} < set(names)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "architecture"),
    [("v3-6.4", "gfx90a"), *[("v3-7.0", each) for each in ("gfx908", "gfx942", "gfx950", "gfx1100", "gfx1201")]],
)
def test_every_pass_of_a_full_profile_is_defined_and_fits(rocm, version, architecture):
    metrics = json.loads(aorta("metrics", architecture, "--format", "json").stdout)["metrics"]
    sets = sorted({name for metric in metrics for name in metric["sets"]})
    names = counted(seen(rocm(version), {"sets": sets}, architecture))
    assert len(names) == len(set(names)) > 15
    assert ("TCC_HIT[31]" in names) == (architecture in ("gfx908", "gfx90a", "gfx942", "gfx950"))


@pytest.mark.parametrize("version", V3[1:])
def test_a_derived_counter_takes_the_slots_of_its_parts(rocm, version):
    assert len(seen(rocm(version), {"pmc": "FETCH_SIZE,GL2C_HIT_sum"}, "gfx1100")) == 2
    assert len(seen(rocm(version), {"pmc": "FETCH_SIZE,L2CacheHit"}, "gfx90a")) == 1
    assert len(seen(rocm(version), {"pmc": "FETCH_SIZE,L2CacheHit,WRITE_SIZE"}, "gfx90a")) == 2


def test_counters_that_a_version_lacks_are_named_before_the_run(rocm):
    options = {"sets": "speed_of_light", "architecture": "gfx908"}
    done = profile(rocm("v3-7.0"), options, "sh", "-c", "echo ran >&2")
    assert re.search(r"does not define \d+ counters for gfx908: .*SQ_ACTIVE_INST_SCA", done.stderr)
    shutil.rmtree(RUN)
    done = profile(rocm("v3-7.0"), {"pmc": "SQ_WAVSE", "architecture": "gfx942"}, "true", status=1)
    assert "Did you mean 'SQ_WAVES'?" in done.stderr and not RUN.exists()


@pytest.mark.parametrize("version", V3)
def test_attach_is_refused_before_rocm_7_1(rocm, version):
    done = aorta("attach", os.getpid(), env={"ROCPROF_BIN": str(rocm(version))}, status=1)
    assert "too old to offer --attach" in done.stderr


def test_the_profiler_beside_the_commands_python_comes_first():
    for path in ("venv/bin/python3", "venv/bin/rocprofv3", "rocm/bin/rocprofv3"):
        script(path, "exit 1")
    write("train", f"#!{Path.cwd()}/venv/bin/python3\n").chmod(0o755)
    env = {"PATH": f"{Path.cwd()}/rocm/bin:/usr/bin:/bin"}
    for command, folder in [(["env", "venv/bin/python3", "a.py"], "venv"), (["./train"], "venv"), (["true"], "rocm")]:
        shown = sweep(None, "--dry-run", "--", *command, collect=["rocprofv3"], env=env).stdout
        assert f"/{folder}/bin/rocprofv3 " in shown
