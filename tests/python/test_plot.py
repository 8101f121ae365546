import io
from collections import Counter

import matplotlib
import pytest
from matplotlib import pyplot

import corpus
import peers
import recordscope as rs
from corpus import DATA, ROOT

matplotlib.use("agg")


def charts(log, **filters):
    """The drawn figure's title, its first chart, and the labelled bars of the others."""
    figure = log.plot(**filters)
    figure.savefig(io.BytesIO())
    pyplot.close(figure)
    times, *others = figure.axes
    bars = [
        {name.get_text(): bar.get_width() for name, bar in zip(it.get_yticklabels(), it.patches)}  # noqa: B905
        for it in others
    ]
    return figure.get_suptitle(), times, *bars


def test_the_charts_count_every_record():
    path = DATA / "batches/mixed-magics-zstd.log"
    records, codecs = corpus.expected_records(path), Counter()
    for batch in corpus.expected_batches(path):
        codecs[batch["compression"]] += len(batch["records"])
    title, times, sizes, by_codec, ids = charts(rs.open(path))
    assert title.startswith(f"{len(records)} records in ")
    dated = sum(record["timestamp"] >= 0 for record in records)
    assert sum(bar.get_height() for bar in times.patches) == dated
    assert (sum(sizes.values()), by_codec, ids) == (len(records), codecs, {})


def test_schema_ids_filters_and_damage():
    log = rs.open(ROOT / "samples/poison-pills.log")
    assert charts(log)[-1] == {"value 7": 54, "value 100777": 1}
    assert charts(log, to_offset=40)[-1] == {"value 7": 4}
    assert charts(rs.open(ROOT / "samples/damaged.log"))[0].endswith("; 4.5 KiB damaged")


def test_sizes_fall_below_their_label():
    log = rs.open(peers.batch([(1, None, bytes(size), []) for size in (0, 1023, 1024)]))
    assert charts(log)[2] == {"empty": 1, "< 1 KiB": 1, "< 2 KiB": 1}


@pytest.mark.parametrize(
    ("timestamps", "dated"),
    [([], 0), ([0], 1), ([1, 1718000000000, 2**62], 2), ([2**62], 0), ([0, 221 * 10**12], 2)],
)
def test_any_timestamps_can_be_drawn(timestamps, dated):
    data = b"".join(peers.batch([(it, None, b"", [])], at) for at, it in enumerate(timestamps))
    times = charts(rs.open(data))[1]
    assert sum(bar.get_height() for bar in times.patches) == dated
    assert ("no date" in times.get_title("left")) == (dated < len(timestamps))
