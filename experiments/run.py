"""Paper A: python experiments/run.py --task=hate --encoder=gat (see --help)."""

import sys

from jaxsocial.cli.run import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
