import sys

from jaxsocial.cli.main import main

sys.exit(main())
