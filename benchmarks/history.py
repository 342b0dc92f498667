"""What 20,000 commits add to a replay, beside git's own log over them.

python benchmarks/history.py
"""

import random
import subprocess
from pathlib import Path

from timing import BIN, Command, compare, scratch_home


def repository(folder: Path, commits: int) -> Path:
    """Each commit changes three of 2,000 files in 100 folders; every tenth also changes a note of 300 to 500 lines."""
    chance, stream = random.Random(0), []
    for number in range(commits):
        files = {f"src/{n % 10}/{n % 100}/{n}.py": f"value = {number}\n" for n in chance.sample(range(2_000), 3)}
        if number % 10 == 0:
            files["HANDOFF.md"] = "- What was done, and what is next.\n" * (300 + number // 10 % 200) + f"{number}\n"
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.invalid> {1_700_000_000 + number * 60} +0000\n")
        stream.append(f"data <<END\nChange {number}\nEND\n")
        stream += (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    subprocess.run(["git", "init", "-q", "-b", "main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(stream).encode(), cwd=folder, check=True)
    subprocess.run(["git", "repack", "-adfq"], cwd=folder, check=True)
    return folder


def main() -> None:
    with scratch_home() as home:
        small, large = repository(home / "small", 1), repository(home / "large", 20_000)
        commands = {
            "replay, 1 commit": Command([BIN / "hygiene", "replay"], cwd=small),
            "replay, 20,000 commits": Command([BIN / "hygiene", "replay"], cwd=large),
            "git log --all --raw": Command(["git", "log", "--all", "--raw"], cwd=large),
            "git log --all": Command(["git", "log", "--all"], cwd=large),
        }
        medians = compare(commands, rounds=5, warm_up=1)
    added = medians["replay, 20,000 commits"] - medians["replay, 1 commit"]
    for name in commands:
        print(
            f"{name:<23} {medians[name]:5.2f} s"
            + (f"  history adds {added / medians[name]:.2f}x this" * ("git" in name))
        )


if __name__ == "__main__":
    main()
