"""Compare schemes, and make a figure of your own from the results."""

import altair as alt
import ftlab

results = ftlab.compare(
    "synth:zipf",
    ["page", "dftl", "hat", "fast"],
    settings={"precondition": "steady", "geometry.spare": 0.2, "workload.requests": 30_000},
)
print(results)

frame = results.to_frame().select("ftl", ram="mapping.ram_bytes", latency="latency_us.all.mean")
points = alt.Chart(frame, width=320, height=220).encode(
    alt.X("ram", title="RAM (bytes)").scale(type="log").axis(format="~s"),
    alt.Y("latency", title="mean latency (µs)").scale(type="log"),
)
figure = points.mark_circle(size=80) + points.mark_text(align="left", dx=8).encode(text="ftl")
figure.configure_axis(grid=False).save("ram-against-latency.svg")  # or .pdf
