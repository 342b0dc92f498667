from datetime import datetime

import pytest

from hygiene.dates import dates_in


@pytest.mark.parametrize(
    "heading",
    [
        "2026-08-19",
        "Session 12 (2026/8/19): login",
        "20260819 notes",
        "Wed, 19 August 2026",
        "19th of Aug 2026",
        "Session 4 August 19th, 2026",
        "19-Aug-2026",
        "19.08.2026",
        "8/19/2026",
        "２０２６年８月１９日の作業",
        "2026년 8월 19일",
    ],
)
def test_a_date(heading):
    assert dates_in([heading]) == [datetime(2026, 8, 19)]


@pytest.mark.parametrize("heading", ["Plan", "v1.2.3", "Port 2026", "2026-13-45", "Marketing 2026", "01/02/2026"])
def test_no_date(heading):
    assert dates_in([heading]) == [None]


def test_other_headings_settle_which_number_is_the_day():
    assert dates_in(["01/02/2026", "13/02/2026"])[0] == datetime(2026, 2, 1)
    assert dates_in(["01/02/2026", "01/13/2026"])[0] == datetime(2026, 1, 2)


def test_months_and_times():
    assert dates_in(["May 2026", "2026-08-19T07:05", "2026-08-19 1:30 PM"]) == [
        datetime(2026, 5, 1),
        datetime(2026, 8, 19, 7, 5),
        datetime(2026, 8, 19, 13, 30),
    ]
