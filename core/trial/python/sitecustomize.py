"""Python runs this file at start-up, because aorta puts its folder first on PYTHONPATH. See aorta_hook."""

import os
import sys


def run_the_sitecustomize_that_this_one_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if sys.version_info >= (3, 8):  # noqa: UP036
    import aorta_hook

    aorta_hook.install()
    try:
        run_the_sitecustomize_that_this_one_hides()
    finally:
        aorta_hook.wait_for_its_turn()
else:
    run_the_sitecustomize_that_this_one_hides()
