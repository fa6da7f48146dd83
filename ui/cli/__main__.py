"""`python -m vitrina`."""

from vitrina.ui.cli.main import main

raise SystemExit(main())
