"""The rules of docs/architecture.md, checked on the sources."""

import re

from harness import SOURCE, aorta

# Each folder of the core may include those before it.
STAGES = ["model", "recipe", "measure", "trace", "explain", "store", "host", "trial", "judge", "sweep", "report", "cli"]


def includes(folder):
    """What the sources below a folder include from the root, as (top folder, next part)."""
    text = "".join(path.read_text() for path in (SOURCE / folder).rglob("*.[ch]pp"))
    return set(re.findall(r'#include "(core|plugins|schemas|support)/(\w+)', text))


def test_a_stage_includes_only_earlier_ones():
    assert sorted(STAGES) == sorted(path.name for path in (SOURCE / "core").iterdir() if path.is_dir())
    for position, stage in enumerate(STAGES):
        assert {part for top, part in includes(f"core/{stage}") if top == "core"} <= set(STAGES[: position + 1]), stage


def test_the_core_and_the_plugins_never_include_each_other():
    tops = {folder: {top for top, _ in includes(folder)} for folder in ("core", "plugins", "schemas", "support", "sdk")}
    assert tops == {
        "core": {"core", "schemas", "support"},
        "plugins": {"plugins", "schemas", "support"},
        "schemas": {"schemas", "support"},
        "support": {"support"},
        "sdk": set(),
    }


def test_the_core_names_no_profiler_but_in_comments_and_examples():
    names = set(re.findall(r"^(\S+) +collector", aorta("plugins", "list").stdout, re.MULTILINE)) - {"timing"}
    names -= {"torch", "jax"}  # frameworks too, whose launchers and errors the core knows
    assert "rocprofv3" in names
    for path in (SOURCE / "core").rglob("*.[ch]pp"):
        code = re.sub(r'"aorta [^"]*"|// .*', "", path.read_text())
        assert not names & set(re.findall(r"[\w-]+", code)), path


def test_the_manual_lists_the_stages_in_order():
    section = (SOURCE / "docs/architecture.md").read_text().partition("## The core")[2].partition("\n## ")[0]
    assert re.findall(r"^\| `(\w+)` ", section, re.MULTILINE) == STAGES


def test_the_judge_builds_no_sentence():
    for path in (SOURCE / "core/judge").rglob("*.[ch]pp"):
        code = re.sub(r"// .*|fail\(.*", "", path.read_text())
        assert not re.search(r"text_of|count_of\(.*\"|list_words|display\.hpp|format\.hpp", code), path
        assert not [text for text in re.findall(r'"((?:[^"\\\n]|\\.)*)"', code) if re.search(r"\w \w", text)], path
