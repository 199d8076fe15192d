"""Paper B: python experiments/embed.py --method=all (see --help)."""

import sys

from jaxsocial.cli.embed import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
