"""Stands in for rocprofiler-sdk's tool library under AMD's real launcher: it runs as the command, takes its settings
from the ROCPROF_ variables, reads counter definitions as counters/metrics.cpp of that version does, and appends what
it would have collected to seen.jsonl. Usage: sdk_tool.py ARCHITECTURE [WORD]..."""

import collections
import json
import os
import re
import sys

import yaml

SLOTS = {"SQ": 8, "TA": 2, "TD": 2, "TCP": 4, "TCC": 4, "CPC": 2, "CPF": 2, "SPI": 6, "GRBM": 2, "GL2C": 4}


def definitions(architecture):
    root = os.environ["ROCP_TOOL_LIBRARIES"].partition("/lib/rocprofiler-sdk/")[0]
    with open(f"{root}/share/rocprofiler-sdk/counter_defs.yaml") as file:
        own, extra = file.read(), os.environ.get("ROCPROF_EXTRA_COUNTERS_CONTENTS", "")
    if "rocprofiler-sdk:" in own:
        documents = [yaml.load(text, yaml.CSafeLoader)["rocprofiler-sdk"] for text in (own, extra) if text]
        assert all(document["counters-schema-version"] == 1 for document in documents)
        return {
            counter["name"]: each
            for document in documents
            for counter in document["counters"]
            for each in counter["definitions"]
            if architecture in each["architectures"] and counter["description"] is not None
        }
    return {
        name: each
        for name, counter in yaml.load(own + extra, yaml.CSafeLoader).items()
        if name != "schema-version"
        for listed, each in counter["architectures"].items()
        if architecture in listed.split("/")
    }


def raw_counters(name, known):
    if "block" in known[name]:
        return {name}
    expression = known[name]["expression"]
    parts = [word for word in re.findall(r"[A-Za-z]\w+", expression) if word in known]
    assert parts or not expression.startswith(("select", "accumulate")), f"{name} is made of an unknown counter"
    return {raw for part in parts for raw in raw_counters(part, known)}


def check_group(group, known):
    assert not set(group) - set(known), f"Unable to find all counters: {set(group) - set(known)}"
    used = collections.Counter(known[raw]["block"] for raw in {r for name in group for r in raw_counters(name, known)})
    used["SQ"] += sum(known[name].get("expression", "").count("accumulate(") for name in group)
    assert all(used[block] <= most for block, most in SLOTS.items()), f"Request exceeds the hardware: {used}"


settings = {name[8:]: value for name, value in os.environ.items() if name.startswith("ROCPROF_")}
lines = (settings.get("COUNTER_GROUPS") or settings.get("COUNTERS", "")).splitlines()
groups = [line.removeprefix("pmc:").split() for line in lines]
if groups and sys.argv[1] != "unchecked":
    known = definitions(sys.argv[1])
    for group in groups:
        check_group(group, known)
with open("seen.jsonl", "a") as file:
    print(json.dumps({**settings, "groups": groups, "words": sys.argv[2:]}), file=file)
