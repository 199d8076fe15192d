"""python experiments/export.py --workdir=W --output=FOLDER (see --help)."""

import sys

from jaxsocial.cli.export import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
