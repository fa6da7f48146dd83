"""The `vitrina` command. In a wheel this file is the package's `__init__`, with the app's folders beside it."""

import sys
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).parent))  # as `streamlit run app.py` does
    from ui.cli import main

    sys.exit(main())


if __name__ == "__main__":
    main()
