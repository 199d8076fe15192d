"""python experiments/predict.py --workdir=W --posts=FILE --output=FILE.csv (see --help)."""

import sys

from jaxsocial.cli.predict import main

if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
