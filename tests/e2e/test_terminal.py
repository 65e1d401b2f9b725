"""What a person sees, at 80 columns and in a log."""

import re

import pytest
from harness import LOG_WIDTH, RUN, aorta, start, sweep, unwrapped

NARROW = {"COLUMNS": "80"}


def test_the_answer_of_24_cells_comes_last_and_fits_one_screen():
    shell = "echo tokens=$((1000 + {batch_size} * {workers} * 10 + AORTA_TRIAL))"
    metrics = {"tokens_per_s": {"regex": r"tokens=(\d+)", "better": "higher"}}
    axes = {"batch_size": [1, 2, 4, 8, 16, 32], "workers": [1, 2, 3, 5]}
    text = sweep(shell, "--report", "csv,html,markdown", env=NARROW, trials=3, params=axes, metrics=metrics).stdout
    answer = text[text.index("Best: batch_size_32-workers_5") :].splitlines()
    assert len(answer) <= 23 and max(map(len, answer)) <= 80
    ranked = [line.partition("  ")[0] for line in answer if "3/3" in line]
    assert "By batch_size, workers:" in answer and ranked[:3] == ["32, 5", "32, 3", "16, 5"] and ranked[-1] == "1, 1"
    again = aorta("sweep", "report", RUN, env=NARROW).stdout
    assert again.count("Wrote") == 1 and again.splitlines()[-len(answer) :] == answer


def test_help_fits_80_columns_and_groups_its_flags():
    overview = aorta("--help").stdout
    pages = [
        aorta(*name.split(), "--help").stdout
        for name in re.findall(r"^  (\w[\w-]*(?: [\w-]+)?)  ", overview, re.MULTILINE)
    ]
    assert len(pages) > 15
    assert [line for page in [overview, *pages] for line in page.splitlines() if len(line) > 80] == []
    assert re.search(r"How many trials:\n  --trials", aorta("run", "--help").stdout)


@pytest.mark.parametrize(
    ("words", "meant"),
    [
        ("swep run", "sweep run"),
        ("sweep rnu", "sweep run"),
        ("report x", "sweep report"),
        ("compair", "compare"),
        ("analyse", "analyze"),
    ],
)
def test_a_mistyped_command_gets_a_suggestion(words, meant):
    assert f"Did you mean '{meant}'?" in aorta(*words.split(), status=2).stderr


def test_device_and_devices_point_to_each_other():
    assert "use --devices 0,1" in sweep("true", "--device", "0,1", status=2).stderr
    assert "use --devices" in sweep("true", "--device", "1").stderr
    assert "--device chooses" in aorta("analyze", ".", "--devices", "0", status=2).stderr


def test_control_and_direction_characters_are_made_visible():
    done = sweep(r"printf 'a\033[2Jb\342\200\256c\302\233d\n' >&2; exit 1")
    assert r"a\x1b[2Jb\u202ec\u009bd" in done.stdout
    assert not set(done.stdout + done.stderr + (RUN / "matrix.md").read_text()) & set("\x1b\u202e\x9b")


def test_a_log_gets_wrapped_prose_whole_errors_and_few_lines_of_progress():
    shell = f"test $N = 2 -a $AORTA_TRIAL = 7 && echo {'word ' * 40}last >&2 && exit 1; echo ms=$N"
    flags = ["--env", "N=1,2", "--metric", r"a_rather_long_name_for_the_time_in_ms:lower=ms=(\d)", "--trials", 40]
    output, progress = start("run", *flags, "--", "sh", "-c", shell).communicate()
    assert [line.split()[-1] for line in output.splitlines() if len(line) > LOG_WIDTH] == ["last"]
    assert unwrapped(output) != output
    assert "N_2 trial 7: fail" in progress and "[80/80]" in progress and progress.count("pass in") < 40
