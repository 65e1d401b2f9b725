"""Recipes in three formats, flags, aorta.toml, and what is refused before anything runs."""

import os
import re
from pathlib import Path

import pytest
from harness import RUN, SOURCE, aorta, cells, lines, matrix, metrics, recipe, record, result, sweep, write

HEAD = "schema_version: 1\n"
ONE_SWEEP = {
    "r.yaml": HEAD + "trials: 2\ncommand: [echo, '{z}', '{a}']\nparams:\n  z: [1.10, on]\n  a: [é]\n",
    "r.toml": 'schema_version = 1\ntrials = 2\ncommand = ["echo", "{z}", "{a}"]\n'
    '[params]\nz = [1.10, "on"]\na = ["é"]\n',
    "r.json": '{"schema_version": 1, "trials": 2.0, "command": ["echo", "{z}", "{a}"],\n'
    '"params": {"z": [1.10, "on"], "a": ["é"]}}',
}


def dry_run(*arguments, **options):
    return aorta("sweep", "run", "--dry-run", *arguments, **options)


def planned_cells(*arguments):
    return dict(re.findall(r"^  (\S+): env=\[(.*?)\] argv", dry_run(*arguments, "--", "true").stdout, re.MULTILINE))


def refusal(name, text, *flags, status=1):
    done = aorta("sweep", "run", "--recipe", write(name, text), *flags, "--", "touch", "ran", status=status)
    assert not Path("ran").exists() and not Path("probe_results").exists()
    return done.stderr


@pytest.mark.parametrize("name", ONE_SWEEP)
@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_formats_share_one_schema_and_keep_values_as_written(name, saved):
    aorta("sweep", "run", "--recipe", write(name, saved(ONE_SWEEP[name])))
    assert list(cells()) == ["z_1.10-a__", "z_on-a__"]
    assert [lines(RUN / cell / "trial_1/stdout.log") for cell in cells()] == [["1.10 é"], ["on é"]]


def test_flags_alone_make_a_sweep():
    axes = ["--param", "n=1,2", "--env", r"MODE=a\,b,"]
    aorta("sweep", "run", "--trials", 1, *axes, "--", "sh", "-c", 'echo {n} "[$MODE]" {other} $AORTA_CELL')
    printed = [lines(RUN / cell / "trial_0/stdout.log")[0] for cell in cells()]
    assert printed == [
        "1 [a,b] {other} n_1-MODE_a_b",
        "1 [] {other} n_1-MODE_",
        "2 [a,b] {other} n_2-MODE_a_b",
        "2 [] {other} n_2-MODE_",
    ]


def test_flags_override_the_recipe():
    keys = {"trials": 9, "ticket": "old", "command": ["false"], "params": {"n": [1, 2]}}
    sweep("echo {n}", "--trials=2", "--ticket", "new", "--output-dir", "out", "--param", "n=7", **keys)
    assert [(name, cell["passed_count"]) for name, cell in cells("out/new").items()] == [("n_7", 2)]


def test_a_parameter_never_passes_through_a_shell():
    value = "$(touch ran); {n} *"
    sweep(command=["printf", "%s", "{n}"], params={"n": [value]})
    assert lines(RUN / next(iter(cells())) / "trial_0/stdout.log") == [value]


def test_values_that_differ_only_in_punctuation_get_cells_of_their_own():
    sweep(command=["echo", "{op}"], params={"op": ["+", "*", "/"]})
    assert [lines(RUN / cell / "trial_0/stdout.log") for cell in cells()] == [["+"], ["*"], ["/"]]
    assert "two cells are named" in sweep("true", params={"op": ["+", "*", "*"]}, status=1).stderr


def test_mitigations_multiply_with_diagnostics_and_a_sidecar_adds_names():
    sidecar = write("ours.json", '{"version": 1, "mitigations": {"one": {"OMP_NUM_THREADS": "1"}, "unused": {}}}')
    keys = {"mode": "probe", "mitigation_axis": ["none", "xnack"], "diagnostic_axis": ["none", "one"]}
    sweep("echo $HSA_XNACK/$OMP_NUM_THREADS", "--mitigations-file", sidecar, **keys)
    printed = [(cell, *lines(RUN / cell / "trial_0/stdout.log")) for cell in cells()]
    assert printed == [("none-none", "/"), ("none-one", "/1"), ("xnack-none", "1/"), ("xnack-one", "1/1")]
    assert (RUN / "sidecars/ours.json").read_text() == sidecar.read_text()
    listed = aorta("sweep", "list-mitigations", "--mitigations-file", sidecar).stdout.splitlines()
    assert ["one", "sidecar:ours.json", "OMP_NUM_THREADS=1"] in [line.split() for line in listed]
    assert listed.index("") == 1 + 22 + 2  # the heading, ROCm/aorta's, and the sidecar's


@pytest.mark.parametrize(
    "text, message",
    [
        ('{"mitigations": {}}', "'version' is required"),
        ('{"version": 1, "mitigations": {"xnack": {}}}', "already defined"),
        ('{"version": 1, "mitigations": {"m": {"1X": "1"}}}', "'1X' is not a valid name"),
        ('{"version": 1, "mitigations": {"m": {"X": "a\\u0000"}}}', "NUL"),
    ],
)
def test_a_bad_sidecar_is_refused(text, message):
    assert message in refusal("r.yaml", HEAD, "--mitigations-file", write("side.json", text))


def test_listed_cells_have_their_own_variables_and_commands():
    listed = [
        {"name": "plain", "env": {"DROPPED": None}},
        {"name": "own", "mitigations": ["xnack"], "params": {"n": 3}, "command": ["sh", "-c", "echo {n} $HSA_XNACK"]},
    ]
    command = ["sh", "-c", "echo $SHARED ${DROPPED-unset}"]
    shared = recipe(cells=listed, command=command, env={"SHARED": "yes"})
    aorta("sweep", "run", "--recipe", shared, env={"DROPPED": "1"})
    assert lines(RUN / "own/trial_0/stdout.log") == ["3 1"]
    assert lines(RUN / "plain/trial_0/stdout.log") == ["yes unset"]


def test_yaml_anchors_and_merges_work():
    text = HEAD + "cells:\n- {name: a, env: &base {X: 1, Y: 2}}\n- {name: b, env: {<<: *base, Y: 3}}\n"
    assert planned_cells("--recipe", write("r.yaml", text)) == {"a": "X=1 Y=2", "b": "X=1 Y=3"}


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("r.yaml", HEAD + "\ntrails: 3\n", "r.yaml:3: unknown key 'trails'. Did you mean 'trials'?"),
        ("r.toml", "schema_version = 1\n[retain]\non_fial = 'log'\n", "r.toml:3: unknown key 'on_fial' in retain. Did"),
        ("r.json", '{"schema_version": 1,\n"warmup": -1}', "r.json:2: warmup: expected a whole number"),
        ("r.yaml", HEAD + "trials: true\n", "r.yaml:2: trials: expected a whole number"),
        ("r.yaml", HEAD + "trials: 2.5\n", "r.yaml:2: trials: expected a whole number"),
        ("r.yaml", HEAD + "trials: 1\ntrials: 2\n", "r.yaml:3: trials: this key is given twice"),
        ("r.yaml", HEAD + "---\ntrials: 2\n", "r.yaml:2: a second YAML document"),
        ("r.yaml", HEAD + "timeout_per_trial: 0\n", "r.yaml:2: timeout_per_trial: must be greater than 0"),
        ("r.yaml", HEAD + "mitigation_axis:\n- none\n- xnak\n", "r.yaml:4: mitigation_axis[1]: unknown mitigation"),
        ("r.yaml", HEAD + "mitigation_axis: [xnack, xnack]\n", "two cells are named 'xnack'"),
        ("r.yaml", HEAD + "mitigation_axis: [fa_prefer_ck]\ndiagnostic_axis: [fa_prefer_aotriton]\n", "get both"),
        ("r.yaml", HEAD + "collect: [timming]\n", "r.yaml:2: collect: unknown collector 'timming'. Did you mean"),
        ("r.yaml", HEAD + "collect:\n  rocprof:\n    trase: hip\n", "r.yaml:4: unknown key 'trase' in collect.rocprof"),
        ("r.yaml", HEAD + "collect: {rocprof: {trace: kernal}}\n", "Did you mean 'kernel'?"),
        ("r.yaml", HEAD + "report: [timing]\n", "'timing' is not a reporter"),
        ("r.yaml", HEAD + "setup: make all\n", "give a list of arguments"),
        ("r.yaml", HEAD + "filter: {kernel: '('}\n", "r.yaml:2: filter.kernel: '(' is not a valid regular"),
        ("r.yaml", HEAD + "metrics: {x: 'x=1'}\n", "put the number in a group"),
        ("r.yaml", HEAD + "confound: {baseline_cell: defalt}\n", "Did you mean 'default'?"),
        ("r.yaml", HEAD + "stop_after: {events: 3, max_trials: 2}\n", "events cannot be more than max_trials"),
        ("r.yaml", HEAD + "cells: [{name: ../up}]\n", "cells[0].name"),
        ("r.yaml", HEAD + "cells: [{name: matrix.md}]\n", "could collide"),
        ("r.yaml", HEAD + "stdin: absent.txt\n", "r.yaml:2: stdin: there is no file"),
        ("r.yaml", HEAD + "plugin_path: [.]\n", "unknown key 'plugin_path'"),
        ("r.yaml", "trials: 1\n", "'schema_version' is required"),
        ("r.yaml", "schema_version: 2\n", "reads version 1"),
        ("r.yaml", "", "r.yaml is empty"),
        ("r.yaml", HEAD + "params:\n\tn: [1]\n", "Indent with spaces"),
        ("r.yaml", HEAD + "trials:\u00a01\nwarmup: 1\n", "Line 2 holds a non-breaking space"),
        ("r.toml", "schema_version = 1\nticket = \u201cx\u201d\n", "Line 2 holds a curly quote"),
        ("r.json", "```json\n{}\n```\n", "Line 1 holds a Markdown fence"),
        ("r.yaml", HEAD.encode() + b"ticket: caf\xe9\n", "not UTF-8"),
    ],
)
def test_a_mistake_is_located_before_anything_runs(name, text, message):
    assert message in refusal(name, text)


def test_toml_fractions_are_kept_as_written_wherever_they_are_on_a_line():
    text = 'schema_version = 1\nenv = {Z = "é", B = 2.50, A = 1e3}\nenv_axis.C = [0.10, 1_0.0]\n'
    assert list(planned_cells("--recipe", write("r.toml", text)).values()) == [
        "A=1e3 B=2.50 C=0.10 Z=é",
        "A=1e3 B=2.50 C=10.0 Z=é",
    ]


def test_a_workload_recipe_is_told_how_to_wrap_its_command():
    assert "-- python your_workload.py" in refusal("r.yaml", HEAD + "workload: fsdp\nsteps: 5\n", status=2)


LAUGHS = HEAD + "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12))
PAST_A_LIMIT = {
    "size": ("r.yaml", HEAD + "#" * 2**20, "larger than the limit of 1 MiB"),
    "yaml depth": ("r.yaml", "a: " + "[" * 100_000, "nested more than 32"),
    "json depth": ("r.json", '{"a":' + "[" * 100_000, "nested more than 32"),
    "toml depth": ("r.toml", "a" + ".a" * 100_000 + " = 1", "nested more than 32"),
    "aliases": ("r.yaml", LAUGHS, "too large with its aliases expanded"),
    "alias loop": ("r.yaml", "a: &a [*a]", "nested more than 32"),
    "cells": ("r.yaml", HEAD + "params:\n" + "".join(f"  p{n}: [1, 2]\n" for n in range(70)), "cells, and the limit"),
    "keys": ("r.yaml", HEAD + "env:\n" + "".join(f" A{n}: 1\n" for n in range(2001)), "at most 2000 keys"),
    "toml values": ("r.toml", "a = [" + "1.5," * 200_001 + "]", "the limit is 200000 values"),
    "copies": ("r.yaml", HEAD + f"env: {{X: {'x' * 500_000}}}\nparams: {{a: {[*range(999)]}}}", "expanded into cells"),
    "substitution": ("r.yaml", HEAD + f"env: {{X: '{'{a}' * 9999}'}}\nparams: {{a: {'y' * 99_999}}}", "into cells"),
    "regex": ("r.yaml", HEAD + f"step_time_regex: {'a' * 100_000}\n", "may have at most"),
}


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_limits_are_refused(limit):
    name, text, message = PAST_A_LIMIT[limit]
    assert message in refusal(name, text)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "there is no command"),
        (["r.yaml", "--", "true"], "Write --recipe r.yaml"),
        (["true"], "Put -- before the command"),
        (["--trails", "1", "--", "true"], "Did you mean '--trials'?"),
        (["--trials", "0", "--", "true"], "--trials: expected a whole number"),
        (["--recipe", "absent.yaml", "--", "true"], "there is no file 'absent.yaml'"),
        (["--output", "--ticket", "x", "--", "true"], "--output"),
        (["--output=", "--", "true"], "Is a shell variable unset?"),
        (["--env", "X", "--", "true"], "expected NAME=value"),
        (["--option", "html.title=x", "--", "true"], "'html' is not in use"),
        (["--workload", "fsdp", "--", "true"], "built-in workloads"),
        (["--", "--trials", "3"], "flags go before the --"),
    ],
)
def test_usage_errors_exit_with_2(arguments, message):
    assert message in aorta("sweep", "run", *arguments, status=2).stderr
    assert os.listdir() == [".git"]


def test_a_missing_command_or_profiler_is_caught_before_the_first_trial():
    assert "'no-such-program' was not found" in aorta("sweep", "run", "--", "no-such-program", status=1).stderr
    assert "chmod +x" in aorta("sweep", "run", "--", f"./{write('plain', '')}", status=1).stderr
    done = sweep("touch ran", collect=["rocprof"], env={"ROCPROF_BIN": "/absent/rocprofv3"}, status=1)
    assert "/absent/rocprofv3" in done.stderr
    assert not Path("ran").exists() and not Path("probe_results").exists()


def test_a_dry_run_prints_the_wrapped_command_and_needs_no_profiler():
    path = recipe(
        collect={"rocprof": {"trace": "kernel,hip"}}, mitigation_axis=["none", "xnack"], setup=["make", "x y"]
    )
    printed = dry_run("--recipe", path, "--", "./absent", "a b").stdout
    assert "  xnack: env=[HSA_XNACK=1] argv=['./absent', 'a b']\n    setup: make 'x y'\n" in printed
    wrapped = printed.splitlines()[-1]
    assert re.search(r"run: env HSA_XNACK=1 .*rocprofv3 .*--kernel-trace --hip-trace .* -- ./absent 'a b'$", wrapped)
    assert not Path("probe_results").exists()


def test_collect_replaces_the_list_and_keeps_the_options_of_those_still_in_it():
    path = recipe(collect={"rocprof": {"trace": "hip"}}, command=["true"])
    assert "--hip-trace" in dry_run("--recipe", path, "--collect", "timing,rocprofv3").stdout
    assert "--hip-trace" in dry_run("--recipe", path, "--collect=").stdout
    assert "rocprofv3" not in dry_run("--recipe", path, "--collect", "timing-only").stdout


@pytest.mark.parametrize("path", sorted((SOURCE / "recipes").iterdir()), ids=lambda path: path.name)
def test_the_shipped_recipes_load(path):
    done = dry_run("--recipe", path)
    assert f"ticket={path.stem} " in done.stdout
    assert "changes nothing" not in done.stderr


def test_a_flag_beats_the_recipe_then_the_project_then_the_user():
    def units(*flags, **keys):
        return re.search(r" -u (\w+) ", dry_run("--recipe", recipe(**keys), *flags, "--", "true").stdout)[1]

    user = Path(os.environ["XDG_CONFIG_HOME"], "aorta/aorta.toml")
    write(user, 'collect = ["rocprof"]\n[plugins.rocprofv3]\nsummary_units = "sec"\n')
    assert units() == "sec"
    write("aorta.toml", '[plugins.rocprof]\nsummary_units = "msec"\n')
    Path("below").mkdir()
    os.chdir("below")
    assert units() == "msec"
    in_recipe = {"collect": {"rocprof": {"summary_units": "usec"}}}
    assert units(**in_recipe) == "usec"
    assert units("--option", "rocprof.summary_units=nsec", **in_recipe) == "nsec"


def test_aorta_toml_chooses_the_reporters():
    write("aorta.toml", 'report = ["json"]\n')
    sweep("true")
    assert (RUN / "matrix.json").exists() and not (RUN / "matrix.md").exists()


def test_a_misspelt_plugin_in_aorta_toml_is_pointed_out():
    write("aorta.toml", '[plugins.rocprfv3]\ntrace = "hip"\n[plugins.elsewhere]\nx = 1\n[plugins.rocprof]\n')
    warnings = dry_run("--collect", "rocprofv3", "--", "true").stderr
    assert "aorta.toml:1: plugins.rocprfv3: there is no plugin 'rocprfv3'" in warnings
    assert "elsewhere" not in warnings
    assert "'rocprof'" not in dry_run("--collect", "rocprofv2", "--", "true").stderr


@pytest.mark.parametrize("ticket, folder", [("..", "_"), ("../../up", ".._.._up"), ("/a b", "_a_b"), ("", RUN.name)])
def test_tickets_and_cell_names_stay_inside_the_output_folder(ticket, folder):
    sweep("true {n}", ticket=ticket, params={"n": ["../../../x", "y" * 400]})
    assert sorted(os.listdir()) == [".git", "probe_results", "recipe.json"]
    assert os.listdir("probe_results") == [folder]
    for name in cells(Path("probe_results", folder)):
        assert name in os.listdir(Path("probe_results", folder))


def test_the_probe_alias_runs_a_sweep():
    assert "deprecated" in aorta("probe", "--recipe", recipe(), "--", "true").stderr
    assert result()["verdict"] == "pass"
    assert "tier4:nan_signature" in aorta("probe", "--list-patterns").stdout
    assert re.search(r"^local +aorta +- +-", aorta("triage", "list-environments").stdout, re.MULTILINE)


def test_printed_metrics_are_reduced_and_absent_is_not_zero():
    wanted = {how: {"regex": r"^x=(\S+)$", "reduce": how} for how in ("first", "last", "mean", "sum", "min", "max")}
    wanted |= {"absent": r"y=(\S+)", "diverged": r"z=(\S+)"}
    done = sweep(r"printf 'x=2\nx=1e1\nxx=99\nz=1\nz=nan\n'; echo x=-3 >&2", metrics=wanted)
    found = {name: value for name, value in metrics().items() if name in wanted}
    assert found == {"first": 2, "last": -3, "mean": 3, "sum": 9, "min": -3, "max": 10}
    assert "'absent' is missing" in done.stderr and "'nan', which is not a finite number" in done.stderr


def test_printed_metrics_are_found_in_lines_that_end_in_carriage_returns():
    sweep(r"printf 'x=1\r\nx=2\rx=4\r\n'", metrics={"x": {"regex": r"^x=(\S+)$", "reduce": "sum"}})
    assert metrics()["x"] == 7


@pytest.mark.parametrize("regex, scale", [(r"step (\S+)", 1), (r"step (?P<seconds>\S+)", 1000)])
def test_step_time_regex_gives_per_step_times_and_a_confound_tag(regex, scale):
    sweep("echo step 1; echo step {n}", params={"n": [3, 5]}, step_time_regex=regex)
    assert record("n_3")["result"]["step_times_ms"] == [scale, 3 * scale]
    slower = matrix()["cells"][1]
    assert (slower["step_time_source"], slower["mean_step_time_ms"]) == ("per_step", 3 * scale)
    assert (slower["step_time_ratio"], slower["confound"]) == (1.5, "speed (+50%)")


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_a_recipe_in_utf_16_keeps_its_text(encoding):
    text = "\ufeffschema_version: 1\r\nenv: {NAME: caf\u00e9\U0001f600}\r\n"
    assert list(planned_cells("--recipe", write("r.yaml", text.encode(encoding))).values()) == ["NAME=café😀"]
    assert "is damaged" in refusal("r.yaml", text.encode(encoding) + b"\xdc\xdc")
