// A fuzzy set, drawn over the values of its cue.
const SET_PLOT = { height: 104, top: 18, bottom: 84, side: 14, bins: 36 };

// `corners` has four numbers, with null for an open side. Each of `groups` is a list of values,
// drawn as a histogram. With `move`, the corners can be dragged, or moved by the arrow keys.
function drawSet(parent, { corners = [], unit, measured = null, groups = [], move }) {
  const { height, top, bottom, side, bins } = SET_PLOT, width = Math.max(parent.clientWidth, 240);
  const all = groups.flat(), bulk = all.length ? [0.01, 0.99].map((share) => plots.quantile(all, share)) : [];
  const [low, high] = plots.extent([...corners, measured, ...bulk]), margin = (high - low || 1) * 0.15;
  const x = plots.scaleLinear([low - margin, high + margin], [side, width - side]).clamp(true);
  const focused = [...parent.querySelectorAll(".corner")].indexOf(document.activeElement);
  const svg = plots.select(parent).html(null).append("svg").attr("viewBox", `0 0 ${width} ${height}`).attr("class", "plot");

  const binned = plots.bin().domain(x.domain()).thresholds(x.ticks(Math.min(bins, 8 + all.length / 4)));
  groups.forEach((values, group) => {
    const counts = binned(values), most = Math.max(1, ...counts.map((bin) => bin.length));
    const size = (bin) => ((bottom - top - 8) * bin.length) / most;
    svg.append("g").attr("class", `bars group-${group}`).selectAll("rect").data(counts).join("rect")
      .attr("x", (bin) => x(bin.x0)).attr("width", (bin) => Math.max(0, x(bin.x1) - x(bin.x0) - 1))
      .attr("y", (bin) => bottom - size(bin)).attr("height", size);
  });
  svg.append("g").attr("transform", `translate(0,${bottom})`).call(plots.axisBottom(x).ticks(width / 70).tickSize(3));
  svg.append("text").attr("x", width - 2).attr("y", bottom - 4).attr("text-anchor", "end").text(unit);
  if (measured !== null) {
    const here = svg.append("g").attr("class", "measured").attr("transform", `translate(${x(measured)},0)`);
    here.append("line").attr("y1", top - 5).attr("y2", bottom);
    here.append("text").attr("y", top - 8).attr("text-anchor", "middle").text("measured");
  }
  if (!corners.length) return;

  for (const [label, level] of [["1", top], ["0", bottom]]) svg.append("text").attr("x", 2).attr("y", level + 3).text(label);
  const now = [...corners], y = (n) => (n === 1 || n === 2 ? top : bottom);
  const outline = svg.append("path").attr("class", "membership");
  const handles = svg.selectAll(".corner").data(move ? [0, 1, 2, 3].filter((n) => now[n] !== null) : []).join("circle");
  const redraw = () => {
    const points = now.flatMap((value, n) => (value === null ? [] : [[x(value), y(n)]]));
    const edge = (at, corner) => [at, corner === null ? top : bottom];
    outline.attr("d", plots.line()([edge(side, now[0]), ...points, edge(width - side, now[3])]));
    handles.attr("cx", (n) => x(now[n])).attr("aria-valuenow", (n) => now[n]);
  };
  const step = 10 ** Math.floor(Math.log10((x.domain()[1] - x.domain()[0]) / 60));
  const put = (n, value) => {
    const rounded = +(Math.round(value / step) * step).toPrecision(6);
    now[n] = Math.min(Math.max(rounded, now[n - 1] ?? -Infinity), now[n + 1] ?? Infinity);
    redraw();
    move(now);
  };
  handles.attr("class", "corner").attr("r", 6.5).attr("cy", y).attr("tabindex", 0).attr("role", "slider")
    .attr("aria-label", (n) => `Where the set ${["starts to rise", "reaches 1", "starts to fall", "reaches 0"][n]}`)
    .attr("aria-valuemin", x.domain()[0]).attr("aria-valuemax", x.domain()[1])
    .call(plots.drag()
      .on("start", () => parent.classList.add("dragging"))
      .on("drag", (event, n) => put(n, x.invert(event.x)))
      .on("end", () => parent.classList.remove("dragging")))
    .on("keydown", (event, n) => {
      const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -10, PageUp: 10 }[event.key];
      if (!steps) return;
      event.preventDefault();
      put(n, now[n] + steps * step);
    });
  redraw();
  handles.nodes()[focused]?.focus();
}

// What each histogram of `drawSet` counts.
const groupKeys = (names, groups) =>
  names.map((name, n) => groups[n].length > 0 && make("span", `key group-${n}`, `${name} (${groups[n].length})`));
