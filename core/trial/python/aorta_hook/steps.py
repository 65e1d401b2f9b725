"""Decides where one step of a program ends and the next begins. patches.py tells it what the program does."""

from __future__ import annotations

import enum
import os
import sys
import types
import weakref
from typing import Any, NamedTuple, Protocol

from .imports import attempt
from .patches import Patches
from .work import Work, first_tensor, replicas_of

# Something else takes over the marking of steps once it has come this often while the leader has not.
TURNS_TO_TAKE_THE_LEAD = 3
# Bounds what is remembered of a program that keeps making new models or optimizers.
MOST_RIVALS = 10_000
TRAINING_NAMES = frozenset({"optim", "backward", "Trainer", "fit"})


class Kind(enum.IntEnum):
    """What marks the steps. A later kind says more of what users wait for, and replaces an earlier one for good."""

    CALL = 1  # of a model, a compiled function or a captured graph, from outside any other
    REQUEST = 2  # a call of a model's generate()
    UPDATE = 3  # the first call after the weights changed, where the optimizer is compiled or written by hand
    OPTIMIZER = 4


class Series(NamedTuple):
    kind: Kind
    description: str  # of one step, for the user
    # These steps may be an evaluation before the training, or the tokens of a first request.
    is_provisional: bool = False


def mentions_training(code: types.CodeType) -> bool:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return not TRAINING_NAMES.isdisjoint(code.co_names) or any(map(mentions_training, inner))


def may_train_later() -> bool:
    """Whether the main script names a way to train. It may run a model first, to prepare its data."""
    frame: Any = sys._getframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == "__main__" and mentions_training(frame.f_code):
            return True
        frame = frame.f_back
    return False


def first_weight(optimizer: Any) -> Any:
    for group in optimizer.param_groups:
        for weight in group["params"]:
            return weight
    return None


class Listener(Protocol):
    def install(self) -> None: ...

    def model_is_being_built(self) -> None: ...

    def begin_series(self, series: Series) -> None:
        """The steps so far were of something else. A boundary follows at once."""

    def boundary(self, work: Work) -> None:
        """One step ends and the next begins. `work` is that of the step that ends."""


class StepFinder:
    """Of all that repeats in a program, one thing leads: each time that it comes again, a step has passed.

    The leader is told apart from its like by a key. So two optimizers, one optimizer that is stepped for each parameter
    group, or an encoder and a decoder that are called in turn, all give one step for each iteration.
    """

    def __init__(self, torch: Any) -> None:
        self.torch = torch
        self.listeners: list[Listener] = []
        self.has_optimizer = False
        self.patches = Patches(torch, self)
        self.start_over()

    def start_over(self) -> None:
        self.series: Series | None = None
        self.kind = 0  # of the series
        self.leader: object = None
        self.turns: dict[object, int] = {}  # of the others, since the leader last came
        self.work = Work()
        self.counted_model: object = None  # the first that was called in this step
        self.weight: Any = lambda: None  # a weak reference to one that is being trained
        self.weight_version = 0
        self.leading_model: Any = lambda: None  # a weak reference, while a model that was called once leads
        self.leading_name: str | None = None

    def install(self) -> None:
        self.listeners = [each for each in self.listeners if attempt("steps will not be found", each.install)]
        os.register_at_fork(after_in_child=self.start_over)
        self.patches.install()

    def is_loader_worker(self) -> bool:
        return self.torch.utils.data.get_worker_info() is not None

    def model_is_being_built(self) -> None:
        for listener in self.listeners:
            listener.model_is_being_built()

    def optimizer_stepped(self, optimizer: Any) -> None:
        # Not by its identity: a program may make a new optimizer for each step.
        key = (type(optimizer), id(first_weight(optimizer)))
        if key == self.leader:
            self.end_step()
        else:
            self.take_turn(key, Series(Kind.OPTIMIZER, f"each step of {type(optimizer).__name__}"))

    def called(self, model: Any, name: str, inputs: Any) -> None:
        """`model` is a module, a compiled function or a graph, and no other call encloses this one."""
        is_trained = self.torch.is_grad_enabled()
        if self.kind == Kind.REQUEST and not is_trained:
            return
        if self.kind < Kind.OPTIMIZER:
            self.take_turn_as_call(model, name, is_trained)
        # In training, an evaluation or a teacher's pass is no part of the batch.
        if is_trained or self.kind == Kind.CALL:
            self.counted_model = self.counted_model or id(model)
            if self.counted_model == id(model):
                self.work.add(first_tensor(self.torch, inputs), replicas_of(self.torch, model))

    def take_turn_as_call(self, model: Any, name: str, is_trained: bool) -> None:
        if is_trained and self.weights_have_changed(model):
            self.take_turn("update", Series(Kind.UPDATE, f"each update of the weights of {name}"))
        elif self.kind <= Kind.CALL:
            self.follow_a_rebuilt_model(model, name)
            if id(model) == self.leader:
                return self.end_step()
            is_new = id(model) not in self.turns
            is_in_a_request = is_new and self.watch_enclosing_request()
            was_provisional = not is_new and self.series is not None and self.series.is_provisional
            is_preparing = is_new and not is_trained and may_train_later()
            is_provisional = self.has_optimizer or is_in_a_request or is_preparing or was_provisional
            self.take_turn(id(model), Series(Kind.CALL, f"each call of {name}", is_provisional))

    def follow_a_rebuilt_model(self, model: Any, name: str) -> None:
        """A program may build its model anew for each batch. The new one then takes the place of the one that died."""
        takes_its_place = name == self.leading_name and self.leading_model() is None
        if takes_its_place:
            self.leader = id(model)
        if takes_its_place or self.series is None:
            self.leading_model, self.leading_name = weakref.ref(model), name
        elif id(model) == self.leader:
            self.leading_name = None

    def weights_have_changed(self, model: Any) -> bool:
        weight = self.weight()
        if weight is None and isinstance(model, self.torch.nn.Module):
            weight = next((each for each in model.parameters() if each.requires_grad), None)
            if weight is not None and not weight.is_inference():
                self.weight, self.weight_version = weakref.ref(weight), weight._version
            return False
        if weight is None or weight._version == self.weight_version:
            return False
        self.weight_version = weight._version
        # Loading a checkpoint changes them too, but only once and with no optimizer or gradient about.
        return self.has_optimizer or weight.grad is not None or self.kind == Kind.UPDATE

    def watch_enclosing_request(self) -> bool:
        """A token is a poor step: the first request is cold throughout, and the prompt's time would be left out."""
        owner = None
        frame: Any = sys._getframe()
        while frame is not None:
            if frame.f_code.co_name == "generate" and isinstance(frame.f_locals.get("self"), self.torch.nn.Module):
                owner = frame.f_locals["self"]
            frame = frame.f_back
        if owner is not None:
            self.patches.watch_requests(type(owner))
        return owner is not None

    def request_began(self, model: Any) -> None:
        description = f"each call of {type(model).__name__}.generate()"
        self.take_turn(id(model), Series(Kind.REQUEST, description, self.has_optimizer))

    def request_ended(self, answer: Any) -> None:
        if self.kind == Kind.REQUEST:
            self.work.add(first_tensor(self.torch, answer))

    def take_turn(self, key: object, series: Series) -> None:
        if series.kind < self.kind or (self.series is None and self.is_loader_worker()):
            return
        if series.kind == self.kind and key != self.leader:
            if len(self.turns) > MOST_RIVALS:
                self.turns.clear()
            self.turns[key] = self.turns.get(key, 0) + 1
            if self.turns[key] < TURNS_TO_TAKE_THE_LEAD:
                return
        if series.kind != self.kind or key != self.leader:
            self.series, self.kind, self.leader = series, series.kind, key
            for listener in self.listeners:
                listener.begin_series(series)
        self.end_step()

    def end_step(self) -> None:
        work, self.work, self.counted_model = self.work, Work(), None
        self.turns.clear()
        for listener in self.listeners:
            listener.boundary(work)
