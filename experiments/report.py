"""python experiments/report.py --workdir=W (see --help)."""

import sys

from jaxsocial.cli.report import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
