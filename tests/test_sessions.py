from tests.helpers import ROOT, hygiene_json
from tests.timeline import outcomes


def test_the_sample_sessions_replay_without_their_repository():
    report = hygiene_json("replay", ROOT / "tests/sessions/*.jsonl")
    assert report["headline"].endswith("The guard would have stopped 1 command that really ran.")
    assert outcomes(report) == ["made", "made", "made", "failed", "unknown"]
    assert [finding["check"] for finding in report["findings"]] == [
        *("note-size", "tool-error"),
        *("tool-error", "tool-error", "correction", "destructive"),
    ]
