import sys

from edgesent_cli.main import main

sys.exit(main())
