import sys

from radar_despeckle.interrupts import interrupt_when_safe


def main() -> None:
    try:
        interrupt_when_safe()
        from radar_despeckle import cli

        cli.main(prog_name="radar-despeckle")
    except KeyboardInterrupt:  # before click is there to catch it
        sys.exit("Aborted!")


if __name__ == "__main__":
    main()
