"""Runs our code once the program has imported a module, and keeps our errors from reaching the program."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def say(message: str) -> None:
    """aorta's detectors pass over lines that start like this."""
    print(f"aorta hook: {message}", file=sys.stderr)


def attempt(consequence: str, action: Callable[..., object], *arguments: Any) -> bool:
    try:
        action(*arguments)
    except Exception as error:
        say(f"{consequence}: {error!r}")
        return False
    return True


class ImportWatcher:
    """A finder that finds nothing itself, and calls functions once their module has been loaded."""

    def __init__(self) -> None:
        self.actions: dict[str, list[tuple[Callable[[Any], None], str]]] = {}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = self.ask_the_others(name, path) if name in self.actions else None
        if spec is None or not hasattr(spec.loader, "exec_module"):
            return spec
        loader: Any = spec.loader
        load = loader.exec_module

        def load_and_act(module: ModuleType) -> None:
            load(module)
            for action, consequence in self.actions.pop(module.__name__, []):
                attempt(consequence, action, module)

        attempt(f"{name} cannot be watched", setattr, loader, "exec_module", load_and_act)
        return spec

    def ask_the_others(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path) for finder in later if hasattr(finder, "find_spec"))
        return next(filter(None, specs), None)


WATCHER = ImportWatcher()


def after_import(name: str, action: Callable[[Any], None], consequence: str) -> None:
    """`consequence` is what the user is told if the action fails."""
    if name in sys.modules:
        attempt(consequence, action, sys.modules[name])
        return
    if WATCHER not in sys.meta_path:
        sys.meta_path.insert(0, WATCHER)
    WATCHER.actions.setdefault(name, []).append((action, consequence))


def before_leaving_abruptly(consequence: str, action: Callable[[], object]) -> None:
    """os._exit skips atexit, and is how the children of multiprocessing end."""
    leave = os._exit

    def act_and_leave(status: int) -> None:
        attempt(consequence, action)
        leave(status)

    os._exit = act_and_leave  # type: ignore[assignment]
