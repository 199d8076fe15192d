"""python experiments/cache.py [--empty] (see --help)."""

import sys

from jaxsocial.cli.cache import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
