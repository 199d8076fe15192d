"""python experiments/sample.py --data=POSTS --size=200 --output=SHEET.csv (see --help)."""

import sys

from jaxsocial.cli.sample import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
