"""The `rollscore` command, which is also `python -m rollscore`."""

from __future__ import annotations

import os
import sys

from ._errors import StartupError
from ._local.command import own_command, with_own_python


def main() -> None:
    try:
        words = own_command()
    except StartupError as error:
        sys.exit(f"rollscore: {error}")
    os.execve(words[0], [*words, *sys.argv[1:]], with_own_python())


if __name__ == "__main__":
    main()
