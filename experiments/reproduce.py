"""Both papers: python experiments/reproduce.py --paper=a --corpora=FOLDER (see --help)."""

import sys

from jaxsocial.cli.reproduce import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
