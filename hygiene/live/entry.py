"""`hygiene-hook`. Start-up is nearly all of a hook's cost, so nothing more is imported until the gate says so."""

import os
import sys

from hygiene import places


def main() -> None:
    """Always exits 0, since any exit 2 would block the agent's tool."""
    try:
        places.restart_unless_utf8()
        from hygiene.live import gate

        raw = sys.stdin.buffer.read()
        _mark_run(raw)
        if gate.wanted(raw):
            from hygiene.live import hook

            sys.stdout.buffer.write(hook.answer(raw))
            sys.stdout.buffer.flush()
    except BaseException as error:
        _report(error)
    os._exit(0)  # the interpreter's own shutdown would add a tenth to the wait


def last_run_file(event: str) -> str:
    """Empty; its time of change is when the hook last ran for that event."""
    return os.path.join(places.state_dir(), f"ran-{event}")


def _mark_run(raw: bytes) -> None:
    event = raw.partition(b'"hook_event_name"')[2][:60].partition(b'"')[2].partition(b'"')[0]
    try:
        if event.isalpha():
            os.close(os.open(last_run_file(event.decode()), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
    except OSError:
        return  # the slow path makes the folder, or reports why it cannot


def _report(error: BaseException) -> None:
    try:
        from hygiene.live import faults

        os.write(1, faults.last_resort(error))
    except BaseException:
        return  # there is nobody left to tell


if __name__ == "__main__":
    main()
