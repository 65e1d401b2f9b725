"""aorta bisect, on real repositories and sets of variables whose culprit is known."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
from checkouts import BENCH, BUILD, MS, commit, git, line_of_commits, start_history
from harness import AORTA, RUN, STAND_INS, aorta, lines, recipe, start, sweep, trace, wait_until, write
from test_schemas import validate, validate_run

BISECTION = Path("probe_results/bisect")


def bisect(*arguments, status=0, **keys):
    done = aorta("bisect", "--recipe", recipe(**{**BUILD, **keys}), "--format", "json", *arguments, status=status)
    return validate("matrix", json.loads(done.stdout))


def checkout_state():
    return [git(*words.split()) for words in ("rev-parse HEAD", "status -s -uno", "worktree list", "reflog", "branch")]


def leftovers():
    return list(BISECTION.glob(".worktrees*"))


def test_it_finds_a_slowdown_and_leaves_the_checkout_alone():
    hashes = line_of_commits(20, at_13="ms=110")
    write("a.src", "ms=5\n")
    before = checkout_state()
    done = aorta("bisect", hashes[0], "HEAD", "--recipe", recipe(**BUILD), env={"GIT_DIR": os.path.abspath(".git")})
    assert f'The first bad commit is {hashes[13][:12]} "change 13"' in done.stdout
    assert "uncommitted changes, in a.src" in done.stderr
    results = validate_run(BISECTION)
    assert (results["first_bad"], results["candidates"]) == (hashes[13], [hashes[13]])
    assert [cell["name"] for cell in results["cells"]] == [hashes[12][:12], hashes[13][:12]]
    assert results["conclusions"][0]["ratio"] == pytest.approx(1.1, abs=0.015)
    assert (checkout_state(), lines("a.src"), Path("built").exists(), leftovers()) == (before, ["ms=5"], False, [])
    assert "The first bad commit" in aorta("sweep", "report", BISECTION, "--report", "html,junit,csv").stdout


def test_it_names_the_kernel(monkeypatch):
    monkeypatch.setenv("PATH", f"{STAND_INS}:{os.environ['PATH']}")
    hashes = [start_history("true")]
    for number, ns in enumerate([1_000_000, 1_000_000, 1_500_000, 1_500_000]):
        write("files/1_kernel_trace.csv", trace([("copy", 400_000), ("gemm", ns)]))
        git("add", "files")
        hashes.append(commit(str(number)))
    results = bisect(hashes[1], "HEAD", collect=["rocprofv3"], env={"STAND_IN_FILES": "files"}, metrics={})
    assert results["first_bad"] == hashes[3] and "gemm" in results["conclusions"][0]["text"]


def test_a_gate_is_bisected_where_the_objective_holds():
    hashes = line_of_commits(6, at_1="ms=100; echo mib=50", at_4="ms=100; echo mib=80")
    metrics = {**MS["metrics"], "mib": {"regex": r"mib=(\d+)", "better": "lower"}}
    assert (
        bisect(hashes[1], "HEAD", metrics=metrics, gates=[{"metric": "mib", "max_regression": "10%"}])["first_bad"]
        == hashes[4]
    )


@pytest.mark.parametrize("source", ["exit 1", "ms=100; [ $((n % 3)) != 0 ] || exit 1"], ids=["always", "sometimes"])
def test_it_finds_a_failure(source):
    hashes = line_of_commits(9, at_4=source)
    assert bisect(hashes[0], hashes[9])["first_bad"] == hashes[4]


@pytest.mark.parametrize("broken", ["if", "exit 125"])
def test_commits_that_cannot_be_tried_are_skipped_and_named(broken):
    hashes = line_of_commits(12, at_5=broken, at_7="ms=100", at_9="ms=120", at_11=broken, at_12="ms=150")
    assert bisect(hashes[0], hashes[10])["first_bad"] == hashes[9]
    results = bisect(hashes[9], hashes[12])
    assert (results["first_bad"], results["candidates"]) == (None, hashes[11:])
    assert "cannot be run" in bisect(hashes[0], hashes[5], status=1)["bisection_text"]


def test_ends_that_do_not_differ_are_said_to():
    hashes = line_of_commits(4, at_3="ms=50")
    for bad, words in ((2, "do not differ"), (4, "not the worse one")):
        results = bisect(hashes[0], hashes[bad], "--max-trials", "12")
        assert results["first_bad"] is None and words in results["bisection_text"]


def test_a_commit_on_a_merged_branch_is_found():
    good = start_history()
    git("checkout", "-q", "-b", "side")
    side = [commit("side", **({"b": "ms=130"} if number == 1 else {})) for number in range(4)]
    git("checkout", "-q", "main")
    for _ in range(5):
        commit("main")
    git("merge", "-q", "side", "-m", "merge")
    commit("after")
    assert bisect(good, "main")["first_bad"] == side[1]


def test_submodules_follow_their_commits_and_a_subfolder_is_kept(tmp_path, monkeypatch):
    library = tmp_path / "library"
    git("init", "-q", str(library))
    commit("fast", folder=library, a="ms=100")
    start_history()
    git("submodule", "add", "-q", str(library), "app/lib")
    write("app/bench", f"#!/bin/sh\n{BENCH}\n").chmod(0o755)
    git("add", "app/bench")
    good = commit("with the library")
    commit("nothing")
    commit("slow", folder="app/lib", a="ms=140")
    git("add", "app/lib")
    guilty = commit("a newer library")
    commit("nothing")
    monkeypatch.chdir("app")
    assert bisect(good, "HEAD", "--setup", "cp lib/a.src built")["first_bad"] == guilty


def test_a_kill_leaves_no_worktree_and_it_resumes(tmp_path):
    log = tmp_path / "ran"
    hashes = line_of_commits(8, at_6="ms=120")
    wait = f"while [ $(cat {log} | wc -l) = 20 ] && [ ! -e {tmp_path}/go ]; do touch {tmp_path}/stuck; sleep 0.02; done"
    command = ["sh", "-c", f"{wait}; echo $AORTA_CELL $AORTA_TRIAL >> {log}; ./bench"]
    log.touch()
    process = start("bisect", hashes[0], "HEAD", "--recipe", recipe(**{**BUILD, "command": command}))
    wait_until((tmp_path / "stuck").exists)
    assert leftovers()
    process.send_signal(signal.SIGKILL)
    process.communicate()
    wait_until(lambda: not leftovers())
    (tmp_path / "go").touch()
    assert bisect(hashes[0], "HEAD", command=command)["first_bad"] == hashes[6]
    ran = lines(log)
    assert len(set(ran)) == len(ran)
    assert bisect(hashes[0], "HEAD", command=command)["first_bad"] == hashes[6] and lines(log) == ran


def test_mistakes_get_a_clear_message():
    assert "not in a git checkout" in aorta("bisect", "a", "b", "--", "true", status=1).stderr
    hashes = line_of_commits(2)
    git("checkout", "-q", "-b", "other", hashes[0])
    commit("elsewhere")
    for ends, message in [
        (["nope", "main"], "'nope' is not a commit"),
        (["main", hashes[0]], "Name the older one first"),
        (["main", "main"], "both ends"),
        (["other", "main"], f"They part at {hashes[0][:12]}"),
        (["bench", "a.src"], "add --settings"),
        ([hashes[0], "main", "--recipe", recipe(params={"n": [1, 2]})], "--cell n_1"),
    ]:
        assert message in aorta("bisect", *ends, "--", "true", status=2).stderr
    assert "needs git" in aorta("bisect", "a", "b", "--", "true", status=1, env={"PATH": str(AORTA.parent)}).stderr
    assert not BISECTION.exists()


def settings(good, bad, shell):
    done = aorta(
        "bisect", "--settings", good, bad, "--recipe", recipe(**MS), "--format", "json", "--", "sh", "-c", shell
    )
    return json.loads(done.stdout)


def test_two_variables_that_slow_it_only_together():
    write(
        "good.env",
        "\ufeff# saved on Windows\r\nexport KEPT='a b'\r\n\r\nGONE=1\r\n" + "".join(f"V{n}=0\r\n" for n in range(9)),
    )
    write("bad.env", 'KEPT="a b" # the same\n' + "".join(f"V{n}=1\n" for n in range(9)))
    results = settings("good.env", "bad.env", 'test "$KEPT" = "a b" && echo ms=$((100 + 30 * V2 * V7))')
    assert results["culprits"] == ["V2", "V7"] and "V2=1 and V7=1 cause it together" in results["bisection_text"]
    assert settings("good.env", "bad.env", 'test -n "$GONE" && echo ms=1')["culprits"] == ["GONE"]


def test_swapped_sides_give_the_cure_and_runs_can_be_the_sides():
    shell = 'test "$HSA_XNACK$NCCL_ALGO" = 1Ring'
    sweep(shell, "--ticket", "failing")
    sweep(shell, env={"HSA_XNACK": "1", "HIP_LAUNCH_BLOCKING": "1"}, env_axis={"NCCL_ALGO": ["Ring"]})
    results = settings("probe_results/failing", RUN, shell)
    assert results["culprits"] == ["HSA_XNACK", "NCCL_ALGO"] and "cure it together" in results["bisection_text"]


def test_a_bad_file_of_variables_is_refused_with_its_line():
    write("a.env", "A=1\nnonsense here\n")
    write("b.env", "A=1\n")
    assert "a.env:2" in aorta("bisect", "--settings", "a.env", "b.env", "--", "true", status=1).stderr
    assert "nothing to bisect" in aorta("bisect", "--settings", "b.env", "b.env", "--", "true", status=2).stderr


@pytest.mark.parametrize(
    ("times", "keys", "guilty", "words"),
    [
        ({2: 50, 5: 100, 8: 120}, {}, 8, ""),
        ({3: 103, 6: 150}, {}, 6, ""),
        ({3: 110, 6: 150}, {}, 3, "only part of the change"),
        ({3: 150, 5: 100, 7: 120}, {}, 3, "undid some or all"),
        ({2: 105, 6: 130}, {"gates": [{"metric": "ms", "max_regression": "10%"}]}, 6, ""),
        ({2: 110, 6: 130}, {"gates": [{"metric": "ms", "max": 120}]}, 6, ""),
    ],
    ids=str,
)
def test_several_changes_between_the_ends(times, keys, guilty, words):
    hashes = line_of_commits(8, **{f"at_{number}": f"ms={ms}" for number, ms in times.items()})
    results = bisect(hashes[0], "HEAD", **keys)
    assert results["first_bad"] == hashes[guilty] and words in results["bisection_text"]


def test_a_partial_clone_fetches_what_it_lacks(tmp_path, monkeypatch):
    hashes = line_of_commits(6, at_3="ms=120")
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "-q", "--filter=blob:none", Path.cwd().as_uri(), "partial")
    monkeypatch.chdir("partial")
    assert bisect(hashes[0], "HEAD")["first_bad"] == hashes[3]


def test_a_clone_that_is_shallow_partial_and_sparse(monkeypatch):
    write("docs/long.txt", "not needed")
    hashes = line_of_commits(1)
    git("add", "docs")
    hashes += [commit(f"change {number}", a=f"ms={100 if number < 4 else 120}") for number in range(2, 7)]
    git("config", "uploadpack.allowFilter", "true")
    git("clone", "-q", "--depth=5", "--filter=blob:none", "--sparse", Path.cwd().as_uri(), "partial")
    monkeypatch.chdir("partial")
    settings_before = Path(".git/config").read_text()
    setup = ["sh", "-c", "test ! -e docs && git describe --always && cat *.src > built"]
    assert bisect(hashes[2], "HEAD", setup=setup)["first_bad"] == hashes[4]
    assert Path(".git/config").read_text() == settings_before and not Path(".git/worktrees").exists()


def test_a_setup_that_runs_git_changes_nothing_in_the_clone(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", '[protocol "file"]\nallow = always\n')))
    hashes = line_of_commits(1)
    git("clone", "-q", ".", tmp_path / "library")
    git("submodule", "-q", "add", tmp_path / "library", "library")
    hashes += [commit(f"change {number}", a=f"ms={100 if number < 3 else 120}") for number in range(2, 5)]
    git("tag", "v1", hashes[0])
    configurations = [Path(".git/config"), Path(".git/modules/library/config")]
    before = [path.read_text() for path in configurations]
    build = "git submodule update --init && git config a.b c && git tag built && git show v1 && cat *.src > built"
    assert bisect(hashes[-3], "HEAD", setup=["sh", "-c", build])["first_bad"] == hashes[-2]
    assert [path.read_text() for path in configurations] == before and not Path(".git/refs/tags/built").exists()


def test_what_does_not_stop_git_checkout_does_not_stop_a_bisection():
    write(".gitmodules", '[submodule "docs"]\npath = docs\nurl = ./gone\n')
    hashes = line_of_commits(1)
    git("add", ".gitmodules")
    os.mkdir("docs")
    git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},docs")
    hashes += [commit(f"change {number}", a=f"ms={100 if number < 3 else 120}") for number in range(2, 5)]
    write(".git/hooks/post-checkout", "#!/bin/sh\n./untracked.sh\n").chmod(0o755)
    assert bisect(hashes[0], "HEAD")["first_bad"] == hashes[-2]


def test_settings_that_are_included_for_the_clones_folder_alone_apply(tmp_path):
    hashes = line_of_commits(4, at_3="ms=120")
    git("config", f"includeIf.gitdir:{Path.cwd()}/.git.path", str(write(tmp_path / "login", "[ci]\nlogin = yes\n")))
    assert (
        bisect(hashes[0], "HEAD", setup=["sh", "-c", "git config ci.login && cat *.src > built"])["first_bad"]
        == hashes[3]
    )


def test_the_filters_of_the_clone_apply():
    hashes = line_of_commits(4, at_3="ms=120")
    git("config", "filter.stamp.smudge", "sed s/^ms/export\\ ms/")
    git("config", "filter.stamp.clean", "sed s/^export\\ //")
    write(".git/info/attributes", "*.src filter=stamp\n")
    assert bisect(hashes[0], "HEAD", setup=["sh", "-c", "grep export a.src > built"])["first_bad"] == hashes[3]


def test_a_checkout_that_fails_stops_the_bisection_and_skips_nothing(tmp_path):
    hashes = line_of_commits(6, at_2="ms=100 # fetched", at_4="ms=120")
    git(
        "config",
        "filter.remote.smudge",
        f"tee {tmp_path}/seen; test -e {tmp_path}/online || ! grep -q fetched {tmp_path}/seen",
    )
    git("config", "filter.remote.clean", "cat")
    git("config", "filter.remote.required", "true")
    write(".git/info/attributes", "*.src filter=remote\n")
    assert "cannot be checked out" in aorta("bisect", hashes[0], "HEAD", "--recipe", recipe(**BUILD), status=1).stderr
    (tmp_path / "online").touch()
    assert bisect(hashes[0], "HEAD")["first_bad"] == hashes[4]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a checkout away")
def test_a_checkout_of_another_owner_that_is_declared_safe(tmp_path, monkeypatch):
    hashes = line_of_commits(4, at_3="ms=120")
    subprocess.run(["chown", "-R", "65534", "."], check=True)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", f"[safe]\ndirectory = {Path.cwd()}\n")))
    assert bisect(hashes[0], "HEAD")["first_bad"] == hashes[3]


def test_a_build_that_fills_the_disk_stops_the_bisection_and_skips_nothing(tmp_path):
    hashes = line_of_commits(6, at_2="ms=100 # large", at_4="ms=120")
    setup = ["sh", "-c", f"test -e {tmp_path}/room || ! grep -q large a.src || cp a.src /dev/full && cat *.src > built"]
    done = aorta("bisect", hashes[0], "HEAD", "--recipe", recipe(**{**BUILD, "setup": setup}), status=1)
    assert "The disk is full" in done.stderr
    (tmp_path / "room").touch()
    assert bisect(hashes[0], "HEAD", setup=setup)["first_bad"] == hashes[4]


def test_it_goes_on_once_the_setup_is_mended(tmp_path):
    hashes = line_of_commits(4, at_3="ms=120")
    setup = ["sh", "-c", f"test -e {tmp_path}/mended && cat *.src > built"]
    bisect(hashes[0], "HEAD", setup=setup, status=1)
    (tmp_path / "mended").touch()
    assert bisect(hashes[0], "HEAD", setup=setup)["first_bad"] == hashes[3]


def test_the_variable_that_does_nearly_all_of_it_is_enough():
    write("good.env", "A=0\nB=0\nUSE_KEY_CACHE=0\n")
    write("bad.env", "A=1\nB=1\nUSE_KEY_CACHE=1\n")
    assert settings("good.env", "bad.env", "echo ms=$((100 + 3 * A + 3 * B + 50 * USE_KEY_CACHE))")["culprits"] == [
        "USE_KEY_CACHE"
    ]


def test_shell_syntax_in_a_file_of_variables_is_not_misread():
    write("a.env", "A=1\n")
    for text, status, words in [
        ("export B=1 C=2", 1, "a line of its own"),
        ("P=$HOME/lib", 0, "no variable is expanded"),
    ]:
        write("b.env", text)
        assert words in aorta("bisect", "--settings", "a.env", "b.env", "--dry-run", "--", "true", status=status).stderr


def test_ends_that_both_fail_and_a_setup_that_needs_a_shell_are_errors():
    first = line_of_commits(3)[0]
    assert "Both ends fail every trial" in aorta("bisect", first, "HEAD", "--", "false", status=1).stdout
    assert "needs a shell" in aorta("bisect", first, "HEAD", "--setup", "true && false", "--", "true", status=2).stderr
