"""The `hygiene` command."""


def main() -> None:
    from hygiene.cli import run

    run()


if __name__ == "__main__":
    main()
