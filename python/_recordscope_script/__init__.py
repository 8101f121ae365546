"""The `recordscope` script. It is outside the package, whose import outlasts most commands."""

import signal
import sys
from importlib.util import find_spec, module_from_spec


def main() -> None:
    if "recordscope" not in sys.modules and (package := find_spec("recordscope")):
        # Enough of the package to find its extension.
        sys.modules["recordscope"] = module_from_spec(package)
    from recordscope._native import run_cli

    # Python's handler only sets a flag, which nobody reads while the command runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_cli(["recordscope", *sys.argv[1:]]))
