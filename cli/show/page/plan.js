"use strict";
const { title, plan } = JSON.parse(document.getElementById("data").textContent);

// Okabe and Ito's colours, which stay apart for colour-blind readers.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const NO_BACKEND = "#a8a8a8";
const SLOWEST_SHOWN = 15;
const OPEN_PARTITIONS = 4;
const MOST_OUTLINED_BLOCKS = 250;

const sum = (items, value) => items.reduce((total, item) => total + (value(item) ?? 0), 0);
const homeOf = (node) => node.backend ?? (node.pending ? "pending" : "folded");
const backends = [...new Set(plan.partitions.map((partition) => partition.backend))];
const colourOf = (backend) => PALETTE[backends.indexOf(backend) % PALETTE.length] ?? NO_BACKEND;
const steps = plan.partitions.flatMap((partition) =>
  partition.steps.map((step) => ({ ...step, backend: partition.backend, subgraph: partition.subgraph })));

function scaled(value, step, units) {
  if (value >= step && units.length > 1) return scaled(value / step, step, units.slice(1));
  return `${value >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${units[0]}`;
}
const bytes = (count) => scaled(count, 1024, [" B", " KiB", " MiB", " GiB"]);
const amount = (count) => (count ? scaled(count, 1000, ["", " k", " M", " G"]) : "");
const time = (seconds) => (seconds == null ? "" : scaled(seconds * 1e6, 1000, [" µs", " ms", " s"]));
const rate = (count, seconds) => (count && seconds ? (count / seconds / 1e9).toFixed(1) : "");
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const share = (seconds) => `${(100 * seconds / plan.seconds).toFixed(1)}%`;
const percent = (share) => `${share * 100}%`;

function ranges(positions) {
  const runs = [];
  for (const position of [...positions].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] >= position - 1) runs.at(-1)[1] = position;
    else runs.push([position, position]);
  }
  return runs.map(([first, last]) => (last > first ? `${first}-${last}` : first)).join(", ");
}

// Strings among the children become text nodes, never markup.
function element(tag, { style, ...properties }, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  Object.assign(made.style, style);
  for (const child of children.flat()) made.append(child);
  return made;
}
const fill = (id, ...children) => document.getElementById(id).append(...children);

const tagged = (backend) => element("span", {},
  element("span", { className: "swatch", style: { background: colourOf(backend) } }), backend);

// A column is [heading, cell of an item, class].
function table(items, columns, rowId = () => "") {
  const row = (tag, id, content) => element("tr", { id }, columns.map((column) =>
    element(tag, { className: column[2] ?? "" }, content(column) ?? "")));
  return element("div", { className: "scroll" }, element("table", {},
    row("th", "", ([heading]) => heading),
    items.map((item) => row("td", rowId(item), ([, cell]) => cell(item)))));
}

// A block has x, y, width and height as shares of the chart, with y from the bottom.
function chart(pixels, blocks, axis) {
  const className = blocks.length <= MOST_OUTLINED_BLOCKS ? "chart sparse" : "chart";
  const drawn = blocks.map(({ x, y = 0, width, height = 1, backend, ...properties }) =>
    element("a", { ...properties, style: {
      left: percent(x), bottom: percent(y), width: percent(width), height: percent(height),
      backgroundColor: colourOf(backend) } }));
  return element("div", {},
    element("div", { className, style: { height: `${pixels}px` } }, drawn),
    element("div", { className: "axis" }, axis.map((text) => element("span", {}, text))));
}

function showSummary() {
  document.title = `${title} - plait plan`;
  fill("title", title);
  const figures = {
    Operators: plan.nodes.length,
    Partitions: plan.partitions.length,
    Kernels: sum(plan.partitions, (partition) => partition.kernels),
    "Multiply-adds": amount(plan.seconds == null ? plan.macs : sum(steps, (step) => step.macs)),
    Arena: bytes(plan.arena_bytes),
    Copied: bytes(sum(plan.transfers, (transfer) => transfer.copied * transfer.bytes)),
    Threads: plan.threads,
    "Mean run": time(plan.seconds),
  };
  for (const [name, value] of Object.entries(figures).filter(([, value]) => value !== ""))
    fill("summary", element("div", {}, element("dt", {}, name), element("dd", {}, value)));
  for (const warning of plan.warnings) fill("warnings", element("li", {}, warning));
}

function showPlacement() {
  const count = plan.nodes.length;
  fill("placement", chart(44, plan.nodes.map((node, position) => ({
    x: position / count, width: 1 / count, backend: node.backend, href: `#node${node.index}`,
    title: `${node.index} ${node.op}: ${homeOf(node)}\n${node.reason}`,
  })), ["0", count ? `${count - 1}` : ""]));

  const on = (home) => plan.partitions.filter((partition) => partition.backend === home);
  const total = (home, key) => sum(on(home), (partition) => partition[key]);
  fill("backends", table([...new Set([...backends, ...plan.nodes.map(homeOf)])], [
    ["Backend", tagged],
    ["Device", (home) => on(home)[0]?.device, "prose"],
    ["Operators", (home) => sum(plan.nodes, (node) => homeOf(node) === home), "number"],
    ["Partitions", (home) => on(home).length || "", "number"],
    ["Kernels", (home) => total(home, "kernels") || "", "number"],
    ["MACs", (home) => amount(total(home, "macs")), "number"],
  ]));
}

// Each name once, with its count: "CONV_2D ×12, ADD".
function census(names) {
  const counts = new Map();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return [...counts].map(([name, count]) => (count > 1 ? `${name}\u00a0×${count}` : name)).join(", ");
}

// A fused step's lists can be of any length. The tooltip has what does not fit.
const clamped = (text) => element("div", { className: "clamped", title: text }, text);

const STEP_COLUMNS = [
  ["Nodes", (step) => clamped((step.subgraph && step.nodes.length ? `${step.subgraph}/` : "") + ranges(step.nodes)), "nodes"],
  ["Step", (step) => clamped(step.name.replaceAll("+", " + ")), "prose"],
  ["Operators", (step) => clamped(step.meaning ?? census(step.ops)), "prose"],
  ["MACs", (step) => amount(step.macs), "number"],
  ["Bytes", (step) => (step.bytes == null ? "" : bytes(step.bytes)), "number"],
  ...(plan.seconds == null ? [] : [
    ["Time", (step) => time(step.seconds), "number"],
    ["Share", (step) => (step.seconds == null ? "" : share(step.seconds)), "number"],
    ["GMAC/s", (step) => rate(step.macs, step.seconds), "number"],
    ["GB/s", (step) => rate(step.bytes, step.seconds), "number"],
  ]),
];

// A plugin reports how long its steps took and not when, so they are laid end to end.
function timeline() {
  const lanes = 1 + plan.partitions.reduce((most, { lane }) => Math.max(most, lane ?? 0), 0);
  const end = plan.partitions.reduce((last, { start, seconds }) =>
    Math.max(last, start + seconds), plan.seconds);
  const blocks = plan.partitions.flatMap(({ start, lane, backend, steps }) => steps.map((step) => ({
    x: ((start += step.seconds) - step.seconds) / end, width: step.seconds / end,
    y: 1 - (lane + 1) / lanes, height: 1 / lanes, backend,
    title: `${step.name}: ${time(step.seconds)}\n${census(step.ops)}`,
  })));
  return chart(44 * lanes, blocks, ["0", time(end)]);
}

function showTime() {
  if (plan.seconds == null) {
    fill("time", element("p", {}, "Add --profile to measure it."));
    return;
  }
  const slowestFirst = (items) => [...items].sort((a, b) => b.seconds - a.seconds);
  const sorted = slowestFirst(steps);
  const others = sorted.slice(SLOWEST_SHOWN);
  const rest = [...plan.remainders];
  if (others.length)
    rest.push({ name: `(${counted(others.length, "other step")})`, meaning: "",
      seconds: sum(others, (step) => step.seconds) });
  const rows = [...sorted.slice(0, SLOWEST_SHOWN),
    ...slowestFirst(rest).map((each) => ({ ...each, nodes: [] }))];
  const bar = (step) => element("div", { className: "bar", style: {
    width: percent(Math.min(1, step.seconds / rows[0].seconds)), background: colourOf(step.backend) } });
  fill("time",
    element("p", {}, `The mean of ${counted(plan.profiled_runs, "run")}, then the slowest steps `,
      "and the rest of the time. A step in a loop counts all its calls."),
    timeline(), table(rows, [...STEP_COLUMNS, ["", bar, "wide"]]));
}

function resultBytes(node) {
  const bits = Number(node.dtype?.match(/\d+$/) ?? 8);
  return node.backend && node.shape ? node.shape.reduce((a, b) => a * b, bits / 8) : 0;
}

function showAlive() {
  const count = plan.nodes.length;
  const lastUse = plan.nodes.map(() => count - 1);
  plan.nodes.forEach((node, position) => node.from.forEach((from) => { lastUse[from] = position; }));
  const freed = plan.nodes.map(() => 0);
  let total = 0;
  const alive = plan.nodes.map((node, position) => {
    freed[lastUse[position]] += resultBytes(node);
    return (total += resultBytes(node) - (freed[position - 1] ?? 0));
  });
  const peak = alive.reduce((a, b) => Math.max(a, b), 0);
  fill("alive", chart(120, plan.nodes.map((node, position) => ({
    x: position / count, width: 1 / count, height: alive[position] / (peak || 1),
    backend: node.backend, href: `#node${node.index}`,
    title: `${node.index} ${node.op}: ${bytes(alive[position])}`,
  })), ["operator 0", `peak ${bytes(peak)}`, count > 1 ? `operator ${count - 1}` : ""]));
}

function showArena() {
  const count = plan.partitions.length;
  const whole = plan.arena_bytes || 1;
  const blocks = plan.memory.map(({ tensor, offset, first, last, ...block }) => ({
    x: first / count, width: (last - first + 1) / count,
    y: offset / whole, height: block.bytes / whole, backend: plan.partitions[first]?.backend,
    className: tensor === "(scratch)" ? "scratch" : "", title: `${tensor}: ${bytes(block.bytes)}`,
  }));
  fill("arena", chart(180, blocks.filter((block) => block.height > 0), [
    "partition 0", `${bytes(plan.arena_bytes)} high`, count > 1 ? `partition ${count - 1}` : ""]));
}

function partitionDetails(partition, index) {
  const endName = (end, cut) => (end != null ? `partition ${end}` : cut ? "a cut" : "caller");
  const transfers = plan.transfers.filter(({ from, to }) => from === index || to === index);
  return [table(partition.steps, STEP_COLUMNS), table(transfers, [
    ["Transfer", (transfer) => transfer.tensor, "prose"],
    ["From", (transfer) => endName(transfer.from, transfer.cut)],
    ["To", (transfer) => endName(transfer.to, transfer.cut)],
    ["Size", (transfer) => bytes(transfer.bytes), "number"],
    ["Memory", (transfer) => (transfer.copied ? "copied" : "shared")],
  ])];
}

function showPartition(partition, index) {
  const facts = [
    partition.subgraph ? `subgraph ${partition.subgraph}` : "",
    partition.fp16 ? partition.precision : "",
    counted(partition.nodes.length, "operator"), counted(partition.kernels, "kernel"),
    partition.calls > 1 ? counted(Math.round(partition.calls), "call") : "", time(partition.seconds),
  ];
  const details = element("details", { style: { borderColor: colourOf(partition.backend) } },
    element("summary", {}, element("b", {}, `${index}. ${partition.backend}`),
      `: ${facts.filter(Boolean).join(", ")}`));
  details.addEventListener("toggle", () => details.append(...partitionDetails(partition, index)),
    { once: true });
  details.open = plan.partitions.length <= OPEN_PARTITIONS && steps.length <= 2 * SLOWEST_SHOWN;
  fill("partitions", details);
}

function showOperators() {
  const operators = table(plan.nodes, [
    ["Node", (node) => node.index, "number"],
    ["Operator", (node) => node.op, "prose"],
    ["Backend", (node) => tagged(homeOf(node))],
    ["Partition", (node) => node.partition, "number"],
    ["Result", (node) => element("span", { title: node.name },
      node.shape ? `${node.dtype} [${node.shape.join(", ")}]` : node.dtype ?? "")],
    ["Why", (node) => node.reason, "prose"],
  ], (node) => `node${node.index}`);
  fill("operators", operators);
  const rows = operators.querySelectorAll("tr[id^=node]");
  document.getElementById("filter").addEventListener("input", ({ target }) => {
    plan.nodes.forEach((node, position) => {
      const text = `${node.op} ${homeOf(node)} ${node.name} ${node.reason}`.toLowerCase();
      rows[position].hidden = !text.includes(target.value.toLowerCase());
    });
  });
}

showSummary();
showPlacement();
showTime();
showAlive();
showArena();
plan.partitions.forEach(showPartition);
showOperators();
