import os
import sys

if __name__ == "__main__":
    # The package is importable only while it loads, and its folder never is.
    sys.path[0] = os.path.dirname(sys.path[0])
    from rollscore_sandbox.supervisor import main

    del sys.path[0]
    main()
