"""python experiments/measure.py --data=POSTS --labelled=SHEET --workdir=W (see --help)."""

import sys

from jaxsocial.cli.measure import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
