"""The `hygiene` command."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["statusline"]:
        # It runs constantly, so it cannot wait for Typer to load.
        from hygiene.live.statusline import main as run
    else:
        from hygiene.cli import run

    run()


if __name__ == "__main__":
    main()
