"""The results carry what they say as fields, and every report shows the label and the rank that they give."""

import csv
import json
import re
from pathlib import Path

from harness import RUN, aorta, cells, load, matrix, sweep, table_rows, write
from stored_runs import unpack_runs
from test_schemas import validate

SWEEP = Path("probe_results/sweep")
LABELS = {"fused": "better", "base": None, "greedy": "unfit", "flaky": "fails more", "slow": "worse"}


def report(run=SWEEP, status=4):
    unpack_runs("1.2")
    return aorta("sweep", "report", run, "--report", "json,markdown,csv", status=status).stdout


def test_a_cell_has_one_label_and_one_rank_in_every_report():
    terminal = report()
    ranked = sorted(cells(SWEEP).values(), key=lambda cell: cell["rank"])
    assert [(cell["name"], cell["label"]) for cell in ranked] == list(LABELS.items())
    rows = re.findall(r"^(\w+) +\d/4 .*?(?:  ([a-z][a-z ]+))?$", terminal, re.MULTILINE)
    assert [(name, label or None) for name, label in rows] == list(LABELS.items())
    labelled = {name: label for name, label in LABELS.items() if label}
    for page in ("verdicts.md", "matrix.md"):
        text = (SWEEP / page).read_text()
        assert {
            name: label for label, name in re.findall(r"^- \*\*([a-z ]+)\*\*: (\w+)", text, re.MULTILINE)
        } == labelled
        of_objective = [row for row in table_rows(text) if row[1].replace("\\", "") == "steady_step_time_ms"]
        assert {row[0]: row[-1] for row in of_objective} == labelled
    wide = sorted(csv.DictReader((SWEEP / "wide.csv").open()), key=lambda row: int(row["cell_rank"]))
    assert [(row["cell"], row["cell_label"] or None) for row in wide] == list(LABELS.items())


def test_sentences_have_their_facts_beside_them():
    report()
    results = validate("matrix", matrix(SWEEP))
    passed_over = results["best"]["facts"]["passed_over"]
    assert (passed_over["cell"], passed_over["flaw"]) == ("greedy", "requirement")
    assert passed_over["broken_requirements"][0]["typical"]["memory"]["value"] == 90
    (failed,) = (each for each in results["cautions"] if each["facts"]["type"] == "trials_failed")
    assert (failed["cell"], failed["facts"]["failed"]) == ("flaky", {"events": 3, "trials": 4})
    (tripped,) = (gate for gate in results["gates"] if gate["status"] == "tripped")
    assert (tripped["cell"], tripped["facts"]["reason"]["type"]) == ("slow", "regressed")
    assert 0.45 < tripped["facts"]["reason"]["change"]["amount"]["value"] < 0.55
    assert sorted(each["priority"] for each in results["conclusions"]) == [1, 2, 3, 4]


def test_a_hint_is_a_field():
    samples = Path(__file__).parents[2] / "samples"
    done = aorta("compare", samples / "pinned.json.gz", samples / "pageable.json.gz", "--format", "json")
    cause = json.loads(done.stdout)["conclusions"][0]["causes"][0]
    assert (cause["cause"], cause["detail"]["type"], cause["hint"]) == ("copy", "paging", {"type": "pin_memory"})


def test_a_bisection_gives_facts_and_one_of_1_1_keeps_its_words():
    run = Path("probe_results/bisect")
    report(run, status=0)
    facts = matrix(run)["bisection_facts"]
    assert (facts["stage"], facts["found"][0]["detail"]) == ("confirmed", "change 5")
    manifest = load(run / "run.json")
    del manifest["course"]["bisection"]["outcome"]
    manifest["course"]["bisection"] |= {"difference": "20% higher ms", "bisection_text": "The first bad commit is x."}
    write(run / "run.json", json.dumps(manifest))
    assert "The first bad commit is x." in aorta("sweep", "report", run).stdout


def test_among_many_cells_a_cure_and_a_second_regression_are_still_told():
    sweep("test $M != 0", "--env", "M=0,1,2,3,4,5", trials=8)
    assert (RUN / "verdicts.md").read_text().count("against the baseline's 8 of 8") == 5
    metrics = {name: {"regex": rf"{name}=(\S+)", "better": "lower"} for name in ("ms", "p99")}
    shell = "echo ms=100.$AORTA_TRIAL p99=$((M == 9 ? 90 : 10)).$AORTA_TRIAL"
    sweep(shell, "--fresh", env_axis={"M": list(range(18))}, trials=4, metrics=metrics)
    assert [row[-1] for row in table_rows((RUN / "verdicts.md").read_text()) if row[1] == "p99"] == ["worse"]
