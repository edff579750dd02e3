"""`python -m bioner`."""

from bioner.cli.main import main

raise SystemExit(main())
