import os
import sys

if __name__ == "__main__":
    if sys.version_info < (3, 9):  # noqa: UP036
        sys.exit("rollscore needs Python 3.9 or later; choose one with --python")
    # This folder's modules must not hide the user's own of the same names.
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [os.path.dirname(here), *(folder for folder in sys.path if folder != here)]

    from rollscore_host.main import main

    main()
