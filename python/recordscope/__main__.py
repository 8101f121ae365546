"""The `recordscope` script."""

import signal
import sys

from ._native import run_cli


def main() -> None:
    # Python's handler only sets a flag, which nobody reads while the command runs.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(run_cli(["recordscope", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
