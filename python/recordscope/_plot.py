"""A log from afar, in four charts."""

from __future__ import annotations

import json
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any, cast

from ._frames import library

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from typing_extensions import Unpack

    from ._log import Log
    from ._options import Filters

_SHOWN_IDS = 8
_EPOCH = datetime(1970, 1, 1)
# The year 9000. A date axis needs some room before 9999, where it ends.
_LATEST = 221_845_392_000_000
_MOST_BARS = 120
# Milliseconds. Each is a multiple of those before it, and of every narrower bar of the core's.
_PERIODS = {
    "millisecond": 1,
    "10 ms": 10,
    "100 ms": 100,
    "second": 1000,
    "10 seconds": 10_000,
    "minute": 60_000,
    "10 minutes": 600_000,
    "hour": 3_600_000,
    "6 hours": 21_600_000,
    "day": 86_400_000,
} | {f"{10**power:,} days": 86_400_000 * 10**power for power in range(1, 12)}


def plot(log: Log, **filters: Unpack[Filters]) -> Figure:
    """Charts of the records over time, their sizes, their codecs and their schema ids.

        log.plot(since="2h ago").savefig("orders.png")

    It takes the filters of `records`, and reads the input once in bounded memory. Damage is
    skipped, and counted in the title. The result is a matplotlib figure.
    """
    from ._display.values import count, size

    library("matplotlib", "plot")
    shape = json.loads(log._engine.ask("shape", filters, []))
    pyplot = library("matplotlib.pyplot", "plot")
    # Labels stay text, whatever the user's style says.
    with pyplot.rc_context({"text.usetex": False, "text.parse_math": False}):
        figure = pyplot.figure(figsize=(10, 5.6), layout="constrained")
        figure.get_layout_engine().set(h_pad=0.1)
        axes = figure.subplot_mosaic([["time"] * 3, ["size", "codec", "id"]])
        _times(axes["time"], shape["times"])
        sizes = {bar["least"].bit_length(): bar["records"] for bar in shape["sizes"]}
        _bars(axes["size"], "Record sizes", _size_classes(sizes))
        _bars(axes["codec"], "Codecs", dict(shape["codecs"]))
        _bars(axes["id"], "Schema ids", _schema_ids(shape["schema_ids"]))
        records, batches, damaged = (
            sum(stretch[name] for stretch in shape["strip"])
            for name in ("records", "batches", "damaged_size")
        )
        damage = f"; {size(damaged)} damaged" if damaged else ""
        title = f"{count(records, 'record')} in {count(batches, 'batch')}{damage}"
        figure.suptitle(title, fontweight="bold")
    if "inline" in pyplot.get_backend():
        # A notebook would show it twice: as an open figure, and as the cell's result.
        pyplot.close(figure)
    return cast("Figure", figure)


def _times(axes: Any, bars: list[dict[str, int]]) -> None:
    dated = [bar for bar in bars if 0 <= bar["least"] <= _LATEST]
    undated = sum(bar["records"] for bar in bars) - sum(bar["records"] for bar in dated)
    left_out = f"; {undated:,} with a timestamp that is no date" if undated else ""
    if not dated:
        _frame(axes, f"Records over time{left_out}", is_empty=True)
        return
    extent = dated[-1]["least"] - dated[0]["least"]
    narrowest = max(dated[0]["greatest"] - dated[0]["least"] + 1, extent / _MOST_BARS)
    period, width = next(pair for pair in _PERIODS.items() if pair[1] >= narrowest)
    counts: dict[int, int] = {}
    for bar in dated:
        start = bar["least"] // width * width
        counts[start] = counts.get(start, 0) + bar["records"]
    _frame(axes, f"Records per {period} (UTC){left_out}", is_empty=False)
    starts = [_EPOCH + timedelta(milliseconds=start) for start in counts]
    step = timedelta(milliseconds=min(width * 0.9, (_LATEST - max(counts)) + 1))
    axes.bar(starts, list(counts.values()), width=step, align="edge")
    dates, ticker = library("matplotlib.dates", "plot"), library("matplotlib.ticker", "plot")
    # No margins, which could reach past the last date, and a second at least, which has ticks.
    axes.set_xlim(starts[0], max(starts[-1] + step, starts[0] + timedelta(seconds=1)))
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator(minticks=3, tz="UTC"))
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, tz="UTC", usetex=False))
    axes.yaxis.set_major_locator(ticker.MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter("{x:,.0f}")


def _size_classes(by_bits: dict[int, int]) -> dict[str, int]:
    def limit(bits: int) -> str:
        return f"< {2 ** (bits % 10)} {('B', 'KiB', 'MiB', 'GiB')[bits // 10]}" if bits else "empty"

    return {limit(bits): records for bits, records in by_bits.items()}


def _schema_ids(uses: list[dict[str, Any]]) -> dict[str, int]:
    named = sorted(
        (it for it in uses if it["schema_id"] is not None), key=lambda it: -it["records"]
    )
    counts = {f"{it['part']} {it['schema_id']}": it["records"] for it in named[:_SHOWN_IDS]}
    others = sum(it["records"] for it in uses) - sum(counts.values())
    return counts | ({"others": others} if others else {})


def _bars(axes: Any, title: str, counts: dict[str, int]) -> None:
    _frame(axes, title, is_empty=not counts)
    if counts:
        bars = axes.barh(range(len(counts)), list(counts.values()), height=0.7)
        axes.bar_label(bars, [f"{number:,}" for number in counts.values()], padding=3, fontsize=9)
        # A GUID is known by its start.
        names = [name if len(name) <= 20 else name[:14] + "…" for name in counts]
        axes.set_yticks(range(len(counts)), names)
        axes.set(xticks=[], ylim=(max(len(counts), 5) - 0.5, -0.5), xmargin=0.25)
        axes.tick_params(length=0)
        axes.spines["bottom"].set_visible(False)


def _frame(axes: Any, title: str, is_empty: bool) -> None:
    axes.set_title(title, loc="left", fontsize=11)
    axes.spines[["top", "right"]].set_visible(False)
    if is_empty:
        axes.set_axis_off()
        axes.text(0, 0.9, "none", alpha=0.6, transform=axes.transAxes)
