"""`search` against Optuna's TPE and random search, on the corpus's brute-forced tuning spaces.

Each tuner gets 100 distinct evaluations of a table, with no noise, for each of 10 seeds. The figure is the best time
found over the optimum: the median over the seeds, and then the geometric mean over the spaces. A combination that is
not allowed, or that has been tried, costs Optuna no evaluation. OPTUNA_PYTHON names a Python that has Optuna.
"""

import csv
import gzip
import json
import os
import random
import statistics
import sys
from pathlib import Path

from measure import AORTA, report, run

EVALUATIONS = 100
SEEDS = range(10)
LOOK_UP = ["grep", "-m1", "-F"]


def spaces():
    folder = Path(os.environ["AORTA_CORPUS_DIR"], "spaces")
    for space in json.loads((folder / "spaces.json").read_text())["spaces"]:
        with gzip.open(folder / space["file"], "rt") as file:
            rows = [row for row in csv.DictReader(file) if row["status"] == "ok"]
        yield space, {tuple(int(row[name]) for name in space["parameters"]): float(row["time_ms"]) for row in rows}


def by_aorta(space, times, seed):
    """The best time, and the seconds that the whole sweep took for each evaluation."""
    Path("table").write_text("".join(f"<{','.join(map(str, key))}> {ms}\n" for key, ms in times.items()))
    recipe = {
        "schema_version": 1,
        "command": [*LOOK_UP, "<" + ",".join(f"{{{name}}}" for name in space["parameters"]) + ">", "table"],
        "params": space["parameters"],
        "only_if": space["only_if"],
        "search": EVALUATIONS,
        "seed": seed,
        "metrics": {"ms": {"regex": r"> (\S+)", "better": "lower"}},
        "report": ["json"],
    }
    Path("recipe.json").write_text(json.dumps(recipe))
    seconds, _, _ = run(AORTA, "sweep", "run", "--recipe", "recipe.json", "--fresh")
    results = json.loads(Path("probe_results/_no_ticket_/matrix.json").read_text())
    return min(step["value"] for step in results["search"] if step["value"]), seconds / EVALUATIONS


def by_optuna(space, times, seed):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    tried = set()
    while len(tried) < EVALUATIONS and len(study.trials) < 10 * EVALUATIONS:
        trial = study.ask()
        key = tuple(values[trial.suggest_int(name, 0, len(values) - 1)] for name, values in space["parameters"].items())
        study.tell(trial, times.get(key, 2 * max(times.values())))
        tried |= {key} & times.keys()
    return min(times[key] for key in tried)


def main():
    if "AORTA_CORPUS_DIR" not in os.environ:
        report("skipped", "AORTA_CORPUS_DIR does not name the corpus")
        return
    ratios = {"aorta": [], "random": []}
    for space, times in spaces():
        found, seconds = zip(*(by_aorta(space, times, seed) for seed in SEEDS))
        drawn = [min(random.Random(seed).sample(list(times.values()), EVALUATIONS)) for seed in range(1000)]
        for name, best in (("aorta", found), ("random", drawn)):
            ratios[name].append(statistics.median(best) / space["optimum_ms"])
        each = 1000 * max(seconds)
        report(f"{space['file']}, a choice with its trial", f"{each:.0f} ms (target: under 50)", each < 50)
    if "OPTUNA_PYTHON" in os.environ:
        ratios["TPE"] = json.loads(run(os.environ["OPTUNA_PYTHON"], __file__)[2])
    means = {name: statistics.geometric_mean(each) for name, each in ratios.items()}
    for name, each in ratios.items():
        report(name, f"{means[name]:.3f} ({', '.join(f'{ratio:.3f}' for ratio in each)})")
    report("aorta (aim: 1.05)", f"{means['aorta']:.3f}", means["aorta"] <= 1.05)
    if "TPE" in means:
        report("aorta over TPE", f"{means['aorta'] / means['TPE']:.3f}", means["aorta"] < means["TPE"])


if __name__ == "__main__":
    medians = [
        statistics.median(by_optuna(space, times, seed) for seed in SEEDS) / space["optimum_ms"]
        for space, times in spaces()
    ]
    json.dump(medians, sys.stdout)
