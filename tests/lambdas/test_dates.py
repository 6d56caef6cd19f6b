"""Dates and times, compiled, against the interpreter."""

import os
import random
import time
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from oracle import decline_of, failed_rows

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")

ROUNDS = int(os.environ.get("SPARK_CORE_FUZZ", "1"))
RNG = random.Random(0)
START, INDIA = datetime(2020, 2, 29, 12), timezone(timedelta(hours=5, minutes=30))
ZONED_START = START.replace(tzinfo=INDIA)
TIMES = [
    datetime(1950, 1, 1) + timedelta(RNG.randrange(40_000), RNG.randrange(86_400), RNG.choice([0, 7, 250_000]))
    for _ in range(500)
] + [datetime(year, 1, 1) + timedelta(days) for year in range(2015, 2028) for days in range(-4, 4)]
SPANS = [timedelta(RNG.randrange(-3, 4), RNG.randrange(86_400), RNG.choice([0, 1, 500_001])) for _ in range(300)]
FORMATS = [
    "%Y-%m-%d %H:%M:%S", "%d/%m/%Y", "%Y%m%d%H%M", "%d/%b/%Y:%H:%M:%S %z", "%m/%d/%y %I:%M %p", "%Y-%m-%dT%H:%M:%S.%fZ",
    "%a, %d %B %Y", "%A %b %d", "%Y年%m月%d日", "%H:%M%z", "%d%%%m",
]  # fmt: skip


def damaged(rng, texts):
    def damage(text):
        at = rng.randrange(len(text) + 1)
        return text[:at] + rng.choice([*"0123456789 :-+.,TZtz\t٣", "", "", "60"]) + text[at + rng.randrange(2) :]

    return [rng.choice([damage(text), damage(damage(text)), text.lower(), text[: rng.randrange(30)]]) for text in texts]


def caught(parse):
    def parse_or_none(text):
        try:
            return str(parse(text))
        except ValueError:
            return None

    return parse_or_none


@pytest.mark.parametrize("layout", FORMATS)
def test_strptime(layout):
    rng = random.Random(1)
    texts = [t.replace(tzinfo=rng.choice([UTC, INDIA, timezone(timedelta(hours=-8))])).strftime(layout) for t in TIMES]
    parse = caught(lambda text: datetime.strptime(text, layout))
    assert failed_rows(parse, texts) == []
    failed = failed_rows(parse, damaged(rng, texts * 3 * ROUNDS))
    assert "%Y%m" in layout or "年" in layout or len(failed) < len(texts) * ROUNDS / 2


@pytest.mark.parametrize("kind", [date, datetime])
def test_fromisoformat(kind):
    rng = random.Random(2)
    specs, zones = ["auto", "minutes", "milliseconds"], ["", "", "Z", "+05:30", "-0800"]
    texts = [t.isoformat(rng.choice("T "), rng.choice(specs)) + rng.choice(zones) for t in TIMES]
    texts += [text[:10] for text in texts] + ["", "n/a", "unknown", "2023-02-29"]
    assert failed_rows(caught(kind.fromisoformat), texts) == []
    failed_rows(caught(kind.fromisoformat), damaged(rng, texts * 3 * ROUNDS))


def test_times_with_a_zone_stay_out_of_columns():
    assert failed_rows(datetime.fromisoformat, ["2024-01-02", "2024-01-02T03:04Z"]) == ["2024-01-02T03:04Z"]
    assert "time zone" in decline_of(lambda s: datetime.strptime(s, "%H %z"), ["01 +0100"]).reason


@pytest.mark.parametrize(
    "function",
    [
        lambda t: (t.year, t.month, t.day, t.hour, t.minute, t.second, t.microsecond, t.tzinfo, bool(t)),
        lambda t: (t.weekday(), t.isoweekday(), t.toordinal(), t.date(), t.isocalendar()[1], t.isocalendar().year),
        lambda t: (*t.date().isocalendar(), t.date().year, date.fromordinal(t.toordinal() + 1)),
        lambda t: (str(t), t.isoformat(), t.date().isoformat(), f"{t:%Y-%m} {t.date()}", t.isoformat(" ", "seconds")),
        lambda t: t.strftime("%y %b %B %a %A %I %p %j %u %w %U %W %V %G %f %e %-d %-j %F %T %D %% é%z%Z"),
        lambda t: (datetime.combine(t.date(), datetime.max.time()), datetime.combine(t, START.time())),
        lambda t: (t - START, (t - START).days, t < START, t.date() >= START.date(), t == t.date(), max(t, START)),
        lambda t: (t + timedelta(days=1), t.date() - timedelta(t.weekday(), 5), t.date() - date(2000, 1, 1)),
        lambda t: (t.replace(minute=0, second=0, microsecond=0), t.date().replace(day=1), date(t.year, t.month, 1)),
        lambda t: (datetime(t.year, 1, 2, hour=t.hour), datetime.utcfromtimestamp(t.second * 1e7 + t.microsecond / 7)),
        lambda t: (t.replace(tzinfo=UTC).timestamp(), t.replace(tzinfo=UTC).astimezone(INDIA).isoformat()),
        lambda t: (t.replace(tzinfo=UTC) - ZONED_START, t.replace(tzinfo=INDIA) > ZONED_START, t == ZONED_START),
        lambda t: datetime.fromtimestamp(t.toordinal() * 999, tz=INDIA).replace(hour=1).strftime("%F %T %z"),
    ],
)
def test_times(function):
    assert failed_rows(function, TIMES) == []
    failed_rows(function, [datetime.min, datetime.max, datetime(999, 12, 31), datetime(1000, 1, 1)])


@pytest.mark.parametrize(
    "function",
    [
        lambda d: (d.days, d.seconds, d.microseconds, d.total_seconds(), str(d), bool(d), -d, abs(d)),
        lambda d: (d + d, 3 * d, d // 7, d / 2, d / -4, d / timedelta(hours=1), d // timedelta(0, 7), d % timedelta(1)),
        lambda d: (d > timedelta(minutes=30), START - d, timedelta(hours=d.seconds / 7, days=d.days)),
        lambda d: (timedelta(microseconds=d.seconds / 2), timedelta(milliseconds=d.seconds / 16)),
    ],
)
def test_durations(function):
    assert failed_rows(function, SPANS) == []


def test_impossible_dates_raise_where_they_are_caught():
    rows = [(2023, 2, 29), (2024, 2, 29), (0, 1, 1), (2024, 13, 1), (2024, 4, 31), (2**40, 1, 1)]
    assert failed_rows(caught(lambda parts: date(*parts)), rows) == rows[-1:]


@pytest.mark.parametrize("zone", ["UTC0", "CET-1CEST,M3.5.0,M10.5.0/3"])
def test_local_time(zone, monkeypatch):
    def function(seconds):
        moment = datetime.fromtimestamp(seconds)
        return moment, moment.timestamp(), date.fromtimestamp(seconds - 0.5)

    try:
        with monkeypatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            rows = list(range(1_700_000_000, 1_740_000_000, 3000))
            assert len(failed_rows(function, rows)) <= (0 if zone == "UTC0" else len(rows) / 20)
    finally:
        time.tzset()


def test_declines():
    assert "'%j'" in decline_of(lambda s: datetime.strptime(s, "%j"), ["1"]).reason
    assert "datetime.now" in decline_of(lambda t: datetime.now() - t, TIMES).reason
