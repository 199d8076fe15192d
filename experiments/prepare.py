"""python experiments/prepare.py --source=yelp --input=PATH --output=DIR (see --help)."""

import sys

from jaxsocial.cli.prepare import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
