"""Credentials reach the command, and no file that people share."""

import json
import tarfile
from pathlib import Path

import pytest
from checkouts import MS
from harness import RUN, aorta, cells, files_in, lines, load, recipe, sweep, write

REPORTS = ["json", "markdown", "html", "csv", "sqlite", "junit"]
PRIVATE = {"run.json", "recipe.resolved.yaml"}


def shared_files_with(text, folder=RUN):
    paths = [path for path in Path(folder).iterdir() if path.is_file() and path.name not in PRIVATE]
    assert paths
    return [path.name for path in paths if text.encode() in path.read_bytes()]


def bundled_files_with(text, folder):
    aorta("bundle", folder, "--output", "packed.tar.gz")
    with tarfile.open("packed.tar.gz") as archive:
        files = [each for each in archive if each.isfile()]
        return [each.name for each in files if text in each.name or text.encode() in archive.extractfile(each).read()]


def test_no_report_holds_a_credential():
    keys = {
        "env": {"WANDB_API_KEY": "hush-01", "db_password": "hush-02", "STORE": "s3://ada:hush-03@host/bucket"},
        "env_axis": {"HF_TOKEN": ["hush-04", "hush-05"]},
        "params": {"key": ["hush-06"]},
        "labels": {"token": "hush-07"},
        "service": {"command": ["sh", "-c", "echo up; sleep 60", "--api-key", "hush-08"], "ready": {"log": "up"}},
        "setup": ["sh", "-c", "true --password hush-09"],
        "command": [
            "sh",
            "-c",
            'echo "refused $WANDB_API_KEY $MY_SECRET $1 $2" >&2; echo $HF_TOKEN >> seen; exit $AORTA_TRIAL',
        ]
        + ["--api-key", "{key}", "--hub_token=hush-10", "-H", "Authorization: Bearer hush-11", "auth.token=hush-12"],
    }
    done = aorta("run", "--recipe", recipe(trials=2, report=REPORTS, **keys), env={"MY_SECRET": "hush-13"})
    assert set(lines("seen")) == {"hush-04", "hush-05"}
    assert shared_files_with("hush") == [] and "hush" not in done.stdout
    assert "report.html" in shared_files_with("WANDB_API_KEY")
    assert bundled_files_with("hush-0", RUN) == []


def test_a_comparison_does_not_list_credentials_among_the_differences():
    for ticket in ("old", "new"):
        aorta("run", "--ticket", ticket, "--trials", 1, "--", "true", "--api-key", f"hush-{ticket}")
    done = aorta("compare", "probe_results/old", "probe_results/new", "--report", "html,json")
    assert "hush" not in done.stdout and shared_files_with("hush", "aorta_report") == []


@pytest.mark.parametrize(
    ("name", "value", "is_hidden"),
    [
        ("MAX_TOKEN_LEN", "4096", False),
        ("FUSION_PASS", "aggressive", False),
        ("TOKEN_DISPATCHER", "all_to_all", False),
        ("EOS_TOKEN", "<|endoftext|>", False),
        ("SORT_KEY", "latency_p99", False),
        ("KEY_DTYPE", "bfloat16", False),
        ("FUSION_PASS", "LoopUnroll", False),
        ("CACHE_KEY", "resnet50-bs32", False),
        ("MAX_TOKEN_LEN", "16777216", False),
        ("REGISTRY", "https://host:5000/image@sha256", False),
        ("SSHPASS", "plainword", True),
        ("ID", "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmVk", True),
        ("CHAT_WEBHOOK_URL", "https://host/a81Fk2Lq0z", True),
        ("DATABASE", "postgres://ada:a8/1Fk@host/x", True),
        ("TOKENIZER", "org/model-7b", False),
        ("OPTIONS", "max_token=4096,sort_key=length", False),
        ("HF_TOKEN", "plainword", True),
        ("PGPASSWORD", "123456", True),
        ("DB_PASS", "plainword", True),
        ("GITHUB_TOKEN_2", "a81Fk2Lq0z", True),
        ("SIGNING_KEY", "a81Fk2Lq0z", True),
        ("ANYTHING", "hf_a81Fk2Lq0za81Fk2Lq0z", True),
        ("DSN", "host=db;password=plainword", True),
    ],
)
def test_the_rule_for_what_is_a_credential(name, value, is_hidden):
    aorta("run", "--recipe", recipe(env={name: value}), "--", "true")
    assert (value not in json.dumps(cells())) == is_hidden


@pytest.mark.parametrize(
    "words",
    [
        "-token hush81Fk2L",
        "-u ada:hush81Fk2L",
        "--token -hush81Fk2Lq0z",
        "--api-key first81Fk2L hush81Fk2L",
        "wandb login hush81Fk2Lq0z",
        "--set api_key:_hush81Fk2L",
        "-H PRIVATE-TOKEN:_hush81Fk2L",
        "db.password=a&hush",
    ],
)
def test_credentials_among_the_words_of_a_command(words):
    argv = [word.replace(":_", ": ") for word in words.split()]
    aorta("run", "--trials", 1, "--report", "html", "--", "true", *argv, "train.py")
    assert shared_files_with("hush") == [] and "report.html" in shared_files_with("train.py")


def test_a_later_report_does_not_show_what_the_sweep_inherited():
    aorta("run", "--trials", 1, "--", "sh", "-c", "echo refused $HF_TOKEN >&2; false", env={"HF_TOKEN": "hush-01"})
    aorta("sweep", "report", RUN, "--report", "html")
    assert shared_files_with("hush") == [] and "report.html" in shared_files_with("refused")


def test_a_summary_replays_with_its_credentials_inherited():
    aorta("run", "--recipe", recipe(env={"HF_TOKEN": "hush-01"}), "--", "sh", "-c", "echo $HF_TOKEN > seen")
    aorta("run", "--recipe", RUN / "run-summary.json", "--ticket", "again", env={"HF_TOKEN": "hush-02"})
    assert lines("seen") == ["hush-02"]
    sweep("true --api-key hush-03", "--fresh")
    assert "leaves out a credential" in aorta("run", "--recipe", RUN / "run-summary.json", status=1).stderr


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("MAX_TOKEN_LEN", "512", "4096"), ("FUSION_PASS", "on", "eager"), ("HF_TOKEN", "hush-1", "hush-2")],
)
def test_a_bisection_varies_every_setting_and_stores_no_credential(name, good, bad):
    write("good.env", f"{name}={good}\nB=1\nDB_PASSWORD=hush-3\n")
    write("bad.env", f"{name}={bad}\nB=2\nDB_PASSWORD=hush-3\n")
    timing = f"case ${name} in {good}) echo ms=10;; {bad}) echo ms=20;; esac"
    write("job.sh", f'echo using ${name}; [ "$DB_PASSWORD" = hush-3 ] && {timing}')
    aorta("bisect", "--settings", "good.env", "bad.env", "--recipe", recipe(**MS), "--", "sh", "job.sh")
    folder = Path("probe_results/bisect")
    assert load(folder / "matrix.json")["culprits"] == [name]
    assert [name for name in files_in(folder) if b"hush" in (folder / name).read_bytes()] == []
