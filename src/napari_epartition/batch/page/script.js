// Names are only ever set as text.
const data = JSON.parse(document.getElementById("data").textContent);
const [OUTLIER, FEWEST_TO_COMPARE, LEAST_SPREAD] = data.outlier;
const VIRIDIS = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const byId = id => document.getElementById(id);
const shown = value => (value === null ? "" : String(Number(value.toPrecision(4))));
const mean = values => values.reduce((sum, value) => sum + value, 0) / values.length;
const median = values => [...values].sort((a, b) => a - b)[values.length >> 1];
const inOrder = names => [...names].sort(new Intl.Collator("en", { numeric: true }).compare);

function add(parent, tag, attributes = {}, text = "") {
  const isDrawn = tag === "svg" || parent instanceof SVGElement;
  const made = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return parent.appendChild(made);
}

function grouped(names, values) {
  const groups = new Map(inOrder(new Set(names)).map(name => [name, []]));
  values.forEach((value, image) => value === null || groups.get(names[image]).push(image));
  return [...groups].filter(([, images]) => images.length);
}

function findOutliers(groups, values) {
  const found = new Set();
  for (const [, images] of groups.filter(([, images]) => images.length >= FEWEST_TO_COMPARE)) {
    const middle = median(images.map(image => values[image]));
    const distance = image => Math.abs(values[image] - middle);
    const spread = Math.max(1.4826 * median(images.map(distance)), LEAST_SPREAD * Math.abs(middle));
    images.filter(image => distance(image) > OUTLIER * spread).forEach(image => found.add(image));
  }
  return found;
}

function deviation(values) {
  const middle = mean(values);
  return Math.sqrt((mean(values.map(value => (value - middle) ** 2)) * values.length) / (values.length - 1));
}

function roundTicks(low, high) {
  const rough = (high - low || 1) / 5;
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.floor(low / step);
  const count = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length: count }, (_, index) => (first + index) * step);
}

// The plot carries its own colours and font, so that it looks the same as a file.
function drawPlot(groups, values, outliers, title) {
  const spreads = groups.map(([, images]) => {
    const own = images.map(image => values[image]);
    return { middle: mean(own), reach: deviation(own) || 0 };
  });
  const ends = spreads.flatMap(({ middle, reach }) => [middle - reach, middle + reach]);
  const known = [0, ...ends, ...values.filter(value => value !== null)];
  const ticks = roundTicks(Math.min(...known), Math.max(...known));
  const [low, high] = [ticks[0], ticks.at(-1)];
  const step = Math.max(18, Math.min(140, 1000 / groups.length));
  const [left, top, height] = [80, 10, 260];
  const yOf = value => top + height * (1 - (value - low) / (high - low));
  const size = { width: left + step * groups.length + 60, height: height + 100 };
  const svg = add(byId("plot"), "svg", { ...size, fill: "currentColor", "font-family": "sans-serif", "font-size": 12 });
  const addLine = attributes => add(svg, "line", { stroke: "currentColor", ...attributes });
  add(svg, "text", { transform: `translate(14 ${top + height / 2}) rotate(-90)`, "text-anchor": "middle" }, title);
  for (const value of ticks) {
    add(svg, "text", { x: left - 8, y: yOf(value) + 4, "text-anchor": "end" }, shown(value));
    addLine({ x1: left, x2: left + step * groups.length, y1: yOf(value), y2: yOf(value), opacity: 0.15 });
  }
  const namesFit = groups.every(([name]) => 7 * name.length < step);
  groups.forEach(([name, images], place) => {
    const x = left + step * (place + 0.5);
    images.forEach((image, rank) => {
      const link = add(svg, "a", { href: data.links[image] });
      const jitter = (((rank * 0.618 + 0.5) % 1) - 0.5) * step * 0.5;
      add(link, "circle", { cx: x + jitter, cy: yOf(values[image]), r: 4, fill: outliers.has(image) ? "#e0322c" : "#3d9be9", "fill-opacity": 0.7 });
      add(link, "title", {}, `${data.images[image]}: ${shown(values[image])}`);
    });
    const { middle, reach } = spreads[place];
    addLine({ x1: x - step * 0.35, x2: x + step * 0.35, y1: yOf(middle), y2: yOf(middle), "stroke-width": 2 });
    addLine({ x1: x, x2: x, y1: yOf(middle - reach), y2: yOf(middle + reach) });
    const y = top + height + 18;
    add(svg, "text", namesFit ? { x, y, "text-anchor": "middle" } : { transform: `translate(${x - 4} ${y}) rotate(45)` }, name);
  });
  const file = new XMLSerializer().serializeToString(svg);
  byId("save").href = `data:image/svg+xml,${encodeURIComponent(file)}`;
  byId("save").download = `${title}.svg`;
}

function drawSummary(groups, values, grouping) {
  const table = add(byId("summary"), "table");
  const addRow = (tag, cells) => {
    const row = add(table, "tr");
    cells.forEach(cell => add(row, tag, {}, cell));
  };
  addRow("th", [grouping, "images", "mean", "SD"]);
  for (const [name, images] of groups) {
    const own = images.map(image => values[image]);
    addRow("td", [name, own.length, shown(mean(own)), own.length > 1 ? shown(deviation(own)) : ""]);
  }
}

function colourOf(share) {
  const place = Math.min(share * 4, 3.999);
  const [from, to] = [VIRIDIS[Math.floor(place)], VIRIDIS[Math.floor(place) + 1]];
  return `rgb(${from.map((part, index) => Math.round(part + (to[index] - part) * (place % 1)))})`;
}

function drawPlates(values, outliers) {
  const keys = data.wells.map((well, image) => JSON.stringify([data.plates[image], well]));
  const wells = grouped(keys, values.map((value, image) => (data.wells[image] ? value : null)));
  if (!wells.length) return;
  const imagesOf = new Map(wells);
  const meanOf = images => mean(images.map(image => values[image]));
  const means = wells.map(([, images]) => meanOf(images));
  const [low, high] = [Math.min(...means), Math.max(...means)];
  const used = data.wells.filter(Boolean);
  const rows = [...new Set([..."ABCDEFGH", ...used.map(([row]) => row)])].sort((a, b) => a.length - b.length || a.localeCompare(b));
  const columns = Math.max(12, ...used.map(([, column]) => column));
  for (const plate of inOrder(new Set(data.plates))) {
    const table = add(byId("plates"), "table");
    add(table, "caption", {}, `${plate} from ${shown(low)} (dark) to ${shown(high)} (yellow)`);
    const header = add(table, "tr");
    for (let column = 0; column <= columns; column++) add(header, "th", {}, column || "");
    for (const row of rows) {
      const line = add(table, "tr");
      add(line, "th", {}, row);
      for (let column = 1; column <= columns; column++) {
        const cell = add(line, "td");
        const images = imagesOf.get(JSON.stringify([plate, [row, column]]));
        if (!images) continue;
        cell.style.background = colourOf((meanOf(images) - low) / (high - low || 1));
        cell.classList.toggle("outlier", images.some(image => outliers.has(image)));
        add(cell, "a", { href: data.links[images[0]], title: `${row}${column}: ${shown(meanOf(images))}` });
      }
    }
  }
}

const groupings = [...data.groups, ["all images", data.images.map(() => "all")]];

function draw() {
  for (const id of ["plot", "summary", "plates"]) byId(id).replaceChildren();
  const [title, values] = data.values[byId("measurement").selectedIndex];
  const [grouping, names] = groupings[byId("grouping").selectedIndex];
  const groups = grouped(names, values);
  const outliers = findOutliers(groups, values);
  drawPlot(groups, values, outliers, title === "positive" ? "share of positive cells" : title);
  drawSummary(groups, values, grouping);
  drawPlates(values, outliers);
}

for (const [id, choices] of [["measurement", data.values], ["grouping", groupings]]) {
  choices.forEach(([name]) => add(byId(id), "option", {}, name));
  byId(id).addEventListener("change", draw);
}
byId("measurement").selectedIndex = Math.max(0, data.values.findIndex(([name]) => name.startsWith("positive")));
if (data.values.length) draw();

const dialog = document.querySelector("dialog");
const links = [...document.querySelectorAll("figure a")];
let current = 0;

function showInFull(place) {
  if (!links[place]) return;
  current = place;
  dialog.querySelector("img").src = links[place].href;
  dialog.querySelector("p").textContent = links[place].parentNode.querySelector("strong").textContent;
  dialog.open || dialog.showModal();
}

addEventListener("click", event => {
  const link = event.target.closest("a");
  const place = links.findIndex(other => other.getAttribute("href") === link?.getAttribute("href"));
  if (place >= 0) {
    event.preventDefault();
    showInFull(place);
  } else if (dialog.open) {
    dialog.close();
  }
});
addEventListener("keydown", event => {
  const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
  if (step && dialog.open) showInFull(current + step);
});
