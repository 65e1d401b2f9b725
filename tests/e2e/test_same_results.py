"""A faster cell whose results differ is no gain."""

import pytest
from harness import RUN, aorta, cautions, cells, matrix, sweep
from test_schemas import validate

# `frozen` is the fastest, and its loss parts at step 4. `close` is off by 0.1%.
TRAINING = """for i in 1 2 3 4 5 6; do
  loss=2.000 ms=100
  [ $M = close ] && loss=2.002 ms=80
  [ $M = frozen ] && ms=50 && [ $i -ge 4 ] && loss=2.500
  echo "iter $i: loss $loss, time $ms.${AORTA_TRIAL}ms"
done"""
KEYS = {"env_axis": {"M": ["base", "close", "frozen"]}, "trials": 3}


def differences():
    return {each["cell"]: each["facts"]["difference"] for each in validate("matrix", matrix())["conclusions"]}


def test_a_cell_whose_loss_differs_cannot_be_the_best():
    done = sweep(TRAINING, "--same", "loss=0.5%", "--fail-on-regression", status=4, **KEYS)
    assert (matrix()["best"]["cell"], cells()["M_frozen"]["label"]) == ("M_close", "differs")
    found = differences()
    assert found["M_close"] is None
    assert [found["M_frozen"][key] for key in ("unit", "place", "value", "baseline_value")] == ["step", 4, 2.5, 2]
    assert "at step 4: 2.5 against 2, where 0.5% is allowed" in " ".join(done.stdout.split())


def test_an_unasked_loss_is_a_caution_and_can_be_asked_for_later():
    sweep(TRAINING, **KEYS)
    assert matrix()["best"]["cell"] == "M_frozen"
    assert [each["cell"] for each in matrix()["cautions"] if each["kind"] == "results"] == ["M_frozen"]
    aorta("sweep", "report", RUN, "--same", "loss")
    assert (matrix()["best"]["cell"], differences()["M_close"]["place"]) == ("M_base", 1)


def test_the_baselines_own_noise_is_allowed():
    shell = 'for i in 1 2 3; do echo "score $i.$OFF$(( (AORTA_TRIAL * 3 + i + ${#M}) % 10 ))"; done'
    listed = [{"name": name, "env": {"M": name, "OFF": off}} for name, off in (("a", 0), ("bb", 0), ("c", 9))]
    sweep(shell, cells=listed, trials=5, metrics={"score": r"score (\S+)"}, same=["score"])
    assert {name: each is not None for name, each in differences().items()} == {"bb": False, "c": True}


@pytest.mark.parametrize(
    ("other", "parting", "place"),
    [
        (r"sum 5 in 1.5 ms\nhash a1f\n", None, None),
        (r"sum 6 in 20 ms\nhash a1f\n", "number", 1),
        (r"sum 5 in 20 ms\nhash a2f\n", "words", 2),
        (r"sum 5 in 20 ms\n", "shorter", 1),
        (r"sum 5 in 20 ms\nhash a1f\nmore\n", "longer", 2),
    ],
)
def test_output_is_compared_without_its_times(other, parting, place):
    listed = [{"name": "a", "env": {"T": r"sum 5 in 20 ms\nhash a1f\n"}}, {"name": "b", "env": {"T": other}}]
    sweep('printf "$T"', "--same", "stdout", cells=listed, trials=2)
    found = differences()["b"] or {}
    assert (found.get("parting"), found.get("place")) == (parting, place)


def test_a_file_is_compared_and_one_that_is_missing_differs():
    shell = r"""[ $M = none ] || { head -c 70000 /dev/zero; echo ${M%2}; } > "$AORTA_ARTIFACT_DIR/w.bin" """
    sweep(shell, same={"file:w.bin": None}, env_axis={"M": ["a", "a2", "b", "none"]}, trials=2)
    found = differences()
    assert (found["M_a2"], found["M_b"]["place"], found["M_none"]["parting"]) == (None, 2, "missing")


def test_what_cannot_be_compared_is_said():
    sweep("true", same="loss", env_axis={"M": ["a", "b"]})
    assert "'loss' could not be compared" in cautions()
    assert "Did you mean 'loss'" in sweep("true", "--same", "los", status=2).stderr
    assert "percentage" in sweep("true", "--same", "loss=0.5", status=2).stderr
