"""The published JSON Schemas against the recipe parser, the recipes that are shown, and real outputs."""

import copy
import functools
import json
import os
import re
from pathlib import Path

import pytest
import yaml
from harness import PREFIX, RUN, SOURCE, STAND_INS, analyze, aorta, corpus, load, recipe, sweep, trace, write
from jsonschema import Draft7Validator, ValidationError
from test_docs import BLOCK, PAGES

SCHEMAS = PREFIX / "share/aorta/schemas"
RUN_FILES = {
    "matrix": "matrix.json",
    "run": "run.json",
    "host-env": "host_env.json",
    "cell": "*/cell.json",
    "result": "*/trial_*/result.json",
    "trial": "*/_subprocess/*.json",
}


def closed(node, file):
    """With references followed and no further keys allowed, so that a key which the schema lacks is noticed."""
    if isinstance(node, list):
        return [closed(item, file) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        other, _, pointer = node["$ref"].partition("#")
        target = load(SCHEMAS / (other or file))
        return closed(functools.reduce(dict.__getitem__, pointer.split("/")[1:], target), other or file)
    result = {key: closed(value, file) for key, value in node.items() if key != "definitions"}
    return {**result, "additionalProperties": False} if "properties" in node else result


@functools.cache
def schema(name):
    return closed({"$ref": f"{name}.schema.json"}, "")


def validate(name, document):
    Draft7Validator(schema(name)).validate(document)
    return document


def validate_run(folder):
    for name, pattern in RUN_FILES.items():
        assert [validate(name, load(path)) for path in Path(folder).glob(pattern)], name
    return load(Path(folder, "matrix.json"))


def printed(*arguments, **options):
    return json.loads(aorta(*arguments, "--format", "json", **options).stdout)


def test_each_is_a_valid_schema():
    for path in (SOURCE / "schemas").glob("*.json"):
        Draft7Validator.check_schema(load(SCHEMAS / path.name))


def shown_recipes():
    for page in PAGES:
        for comments, language, text in BLOCK.findall(page.read_text()):
            if language == "yaml" and ("needs" not in comments or "schema_version" in text):
                yield {"schema_version": 1, **yaml.safe_load(text)}
    for path in (SOURCE / "recipes").iterdir():
        parser = pytest.importorskip("tomllib").loads if path.suffix == ".toml" else yaml.safe_load
        yield parser(path.read_text())


def test_shipped_and_documented_recipes_are_valid():
    assert len([validate("recipe", keys) for keys in shown_recipes()]) > 15


@pytest.mark.parametrize(
    "keys",
    [{"trails": 3}, {"trials": 0}, {"order": "random"}, {"gates": [{"max_regression": "3%"}]}, {"env": {"A": [1]}}],
    ids=str,
)
def test_the_schema_and_the_parser_both_refuse(keys):
    with pytest.raises(ValidationError):
        Draft7Validator(load(SCHEMAS / "recipe.schema.json")).validate(load(recipe(**keys)))
    aorta("sweep", "run", "--dry-run", "--recipe", "recipe.json", "--", "true", status=1)


def fixed_vocabularies(node, path=()):
    """Each place in a recipe that has fixed keys or fixed values, with its schema."""
    if "properties" in node or "enum" in node:
        yield path, node
    inner = [*node.get("properties", {}).items(), (0, node.get("items")), ("any", node.get("additionalProperties"))]
    for step, child in inner:
        if child:
            yield from fixed_vocabularies(child, (*path, step))
    for alternative in node.get("anyOf", []):
        yield from fixed_vocabularies(alternative, path)


# The least that the parser needs before it looks at the rest of a section.
SECTIONS = {
    "cells": [{"name": "a"}],
    "custom_patterns": [{"id": "a", "match": {"regex": "a"}}],
    "disable_detector_tiers": ["tier1"],
    "gates": [{"metric": "wall_time_ms", "max_regression": "1%"}],
    "metrics": {"any": {"regex": "(1)"}},
    "service": {"command": ["true"]},
    "stop_after": {"events": 1, "max_trials": 1},
}
NONSENSE = "zzzzzzzzzzzz"


def test_the_parser_knows_the_very_keys_and_choices_of_the_schema():
    places = list(fixed_vocabularies(schema("recipe")))
    for path, node in places:
        steps = path if "enum" in node else (*path, NONSENSE)
        keys = section = {step: copy.deepcopy(SECTIONS[step]) for step in steps[:1] if step in SECTIONS}
        for step in steps[:-1]:
            section = section[step] if step == 0 else section.setdefault(step, {})
        section[steps[-1]] = NONSENSE
        error = aorta("sweep", "run", "--dry-run", "--recipe", recipe(**keys), "--", "true", status=1).stderr
        known = re.search(r"(?:The keys here are|is not one of): ([\w, ]+)\.", error)
        assert known, error
        assert set(known[1].split(", ")) == set(node.get("enum") or node["properties"]), path
    assert len(places) > 25


@pytest.fixture
def profiled_sweep(monkeypatch):
    monkeypatch.setenv("PATH", f"{STAND_INS}:{os.environ['PATH']}")
    write("a/1_kernel_trace.csv", trace([("gemm", 1000), ("old", 50), ("ncclDevKernel_AllReduce", 70)]))
    write("b/1_kernel_trace.csv", trace([("gemm", 2000), ("new", 50), ("ncclDevKernel_AllReduce", 70)]))
    shell = "echo rate=3; echo step=4; test {v} != c || { echo HIP error: x; exit 1; }"
    return functools.partial(
        sweep,
        shell,
        trials=3,
        params={"v": ["a", "b", "c"]},
        env_axis={"STAND_IN_FILES": [str(Path.cwd()) + "/{v}"]},
        collect=["rocprofv3", "timing"],
        metrics={"rate": r"rate=(\d)"},
        step_time_regex=r"step=(\d)",
    )


def test_a_sweep_with_kernels_gates_and_failures(profiled_sweep):
    Path("c").mkdir()
    profiled_sweep(status=4, gates=[{"kernel": "gemm", "max_regression": "5%"}])
    results = validate_run(RUN)
    assert all(results[key] for key in ("comparisons", "conclusions", "gates", "attributions"))
    assert results["cells"][2]["evidence"]
    validate("status", printed("sweep", "status", RUN))
    assert validate("matrix", printed("compare", RUN, RUN, status=4))["kind"] == "comparison"
    assert validate("matrix", printed("compare", "a", "b"))["attributions"]

    results["cells"][0]["kernels"][0]["undocumented"] = 1
    with pytest.raises(ValidationError, match="undocumented"):
        validate("matrix", results)


def test_a_sweep_of_ranks(profiled_sweep):
    launcher = ["sh", "-c", 'for RANK in 0 1; do RANK=$RANK WORLD_SIZE=2 "$@"; done', "sh"]
    profiled_sweep(launcher=launcher, params={"v": ["a", "b"]}, trials=1, devices=[0, 1])
    results = validate_run(RUN)
    assert len(results["cells"][0]["ranks"]) == 2
    assert results["places"]
    write("out/rank_1/aorta_kernel_trace.csv", trace([("gemm", 1000)]))
    assert validate("analyze", analyze("out"))["ranks"][0]["rank"] == 1


def test_a_sweep_in_which_little_runs():
    sweep(
        "sleep 60",
        params={"v": ["timeout", "setup", "prepare"]},
        setup=["test", "{v}", "!=", "setup"],
        prepare=["test", "{v}", "!=", "prepare"],
        timeout_per_trial=0.05,
        stop_after={"events": 1, "max_trials": 1},
        retain={"on_error": "none"},
    )
    assert [cell["passed_count"] for cell in validate_run(RUN)["cells"]] == [0, 0, 0]


def test_recordings_of_a_real_gpu():
    samples = SOURCE / "samples"
    assert validate("analyze", analyze(samples / "train.aorta-cupti", "--operators", "--busy"))["operators"]
    counted = [samples / "matmul-bf16.csv", "--ceilings", samples / "roofline.csv", "--report", "json"]
    assert validate("analyze", analyze(*counted))["metrics"]
    assert validate("analyze", analyze(*counted, "--by", "dispatch"))["dispatches"]
    assert validate("matrix", load("aorta_report/matrix.json"))["cells"][0]["profile"]


def test_recordings_of_the_corpus():
    cases = [path for path in corpus().iterdir() if path.is_dir()] + [corpus().parent / "counters/mixbench_mi200"]
    for case in cases:
        assert "warnings" in validate("analyze", analyze(case, "--busy"))


def test_the_lists_of_metrics():
    first = validate("metrics", printed("metrics"))["architectures"][0]
    assert validate("metrics", printed("metrics", first["name"], "--set", "speed_of_light"))["metrics"]
