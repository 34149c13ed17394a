// The explorer draws the frames that builder/explorer.py computed, which are in EXPLORER.
"use strict";

const COLOURS = ["#0072B2", "#D55E00"];
const FIRST_PAIR = { real: ["UMDAc", "EMNA_global"], bits: ["UMDA", "ECGA"] };
const SIDE = 600; // of a canvas, in its own pixels

function blank(canvas) {
  const pen = canvas.getContext("2d");
  pen.fillStyle = "white";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  return pen;
}

function stroke(pen, points, colour, width) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...point);
  Object.assign(pen, { strokeStyle: colour, lineWidth: width }).stroke();
}

function dot(pen, [x, y], colour, radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  Object.assign(pen, { fillStyle: colour }).fill();
}

function drawPlane(canvas, frame, problem, colour) {
  const { bound } = EXPLORER.real;
  const place = ([x, y]) => [((bound + x) * SIDE) / (2 * bound), ((bound - y) * SIDE) / (2 * bound)];
  const pen = blank(canvas);
  pen.drawImage(problem.picture, 0, 0, SIDE, SIDE);
  for (const line of frame.contours) stroke(pen, line.map(place), "black", 3);
  for (const point of frame.points) dot(pen, place(point), "white", 7.5);
  for (const point of frame.points) dot(pen, place(point), colour, 6);
}

function drawBits(canvas, frame, problem, colour) {
  const pen = blank(canvas);
  const width = canvas.width / frame.rows[0].length;
  const height = canvas.height / frame.rows.length;
  frame.rows.forEach((row, individual) => {
    [...row].forEach((bit, variable) => {
      pen.fillStyle = bit === "1" ? colour : "#eeeeee";
      pen.fillRect(variable * width, individual * height, width - 1, height - 1);
    });
  });
}

function drawLinks(canvas, frame, problem) {
  const pen = blank(canvas);
  const bits = frame.rows[0].length;
  const cell = SIDE / bits;
  function fill(pairs, colour, inset) {
    pen.fillStyle = colour;
    for (const [i, j] of pairs.flatMap(([i, j]) => [[i, j], [j, i]])) {
      pen.fillRect(i * cell + inset, j * cell + inset, cell - 2 * inset, cell - 2 * inset);
    }
  }
  fill(Array.from({ length: bits }, (_, bit) => [bit, bit]), "#dddddd", 0);
  fill(problem.links, "#fbe89a", 0);
  fill(frame.links, "black", cell / 6);
}

// The least round number, of the form 1, 2 or 5 times a power of ten, that is at least this one.
function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(number));
  return [1, 2, 5, 10].map((digit) => digit * power).find((round) => round >= number);
}

// It is drawn at the size at which it is shown, so that its labels stay legible on a phone.
function drawConvergence(canvas, runs, generation, logarithmic) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = blank(canvas);
  pen.scale(devicePixelRatio, devicePixelRatio);

  const level = (frame) => (logarithmic ? Math.log10(frame.error) : frame.error);
  const levels = runs.flat().map(level);
  const step = roundUp(Math.max(1, (Math.max(...levels) - Math.min(...levels)) / 5));
  const low = logarithmic ? step * Math.floor(Math.min(...levels) / step) : 0;
  const high = Math.max(low + step, step * Math.ceil(Math.max(...levels) / step));
  const last = Math.max(...runs.flat().map((frame) => frame.evaluations));
  const x = (evaluations) => 52 + ((width - 76) * evaluations) / last;
  const y = (value) => 30 + ((height - 76) * (high - value)) / (high - low);
  function write(text, left, top, textAlign) {
    Object.assign(pen, { font: "12px sans-serif", fillStyle: "black", textAlign }).fillText(text, left, top);
  }

  write("Distance of the best value from the optimum", 6, 16, "left");
  write("evaluations", x(last / 2), height - 8, "center");
  for (let value = low; value <= high; value += step) {
    stroke(pen, [[x(0), y(value)], [x(last), y(value)]], "#dddddd", 1);
    write(logarithmic ? `1e${value}` : value, x(0) - 8, y(value) + 4, "right");
  }
  for (let evaluations = 0; evaluations <= last; evaluations += roundUp(last / 5)) {
    write(evaluations.toLocaleString("en"), x(evaluations), y(low) + 18, "center");
  }
  runs.forEach((run, side) => {
    const path = run.map((frame) => [x(frame.evaluations), y(level(frame))]);
    const past = path.slice(0, generation + 1);
    stroke(pen, path, `${COLOURS[side]}44`, 2);
    stroke(pen, past, COLOURS[side], 2.5);
    dot(pen, past.at(-1), COLOURS[side], 5 - side);
  });
}

// For each space, an algorithm's pictures: what each shows, its height, and how it is drawn.
const PICTURES = {
  real: [["The population and the model", SIDE, drawPlane]],
  bits: [
    ["The population", 0.72 * SIDE, drawBits],
    ["The links of the model", SIDE, drawLinks],
  ],
};

function menu(label, names, chosen) {
  const select = element("select", {}, ...names.map((name) => new Option(name, name, false, name === chosen)));
  return { select, label: element("label", {}, `${label} `, select) };
}

// One algorithm's half of the explorer.
function half(space, side) {
  const { algorithms } = EXPLORER[space];
  const { select, label } = menu("Algorithm", Object.keys(algorithms), FIRST_PAIR[space][side]);
  const canvases = PICTURES[space].map(([ariaLabel, height]) =>
    element("canvas", { width: SIDE, height, role: "img", ariaLabel }),
  );
  const status = element("p", { className: "status" });
  const about = element("p");
  label.style.borderBottom = `3px solid ${COLOURS[side]}`;

  function draw(problem, generation) {
    const run = problem.runs[select.value];
    const frame = run[Math.min(generation, run.length - 1)];
    PICTURES[space].forEach(([, , drawn], i) => drawn(canvases[i], frame, problem, COLOURS[side]));
    const when = generation < run.length ? `Generation ${generation}` : `Ended in generation ${run.length - 1}`;
    status.textContent = `${when}, ${frame.evaluations.toLocaleString("en")} evaluations`;
    const { model, page } = algorithms[select.value];
    about.replaceChildren(element("a", { href: page }, select.value), ` has ${model}.`);
  }
  return { select, draw, node: element("div", {}, label, ...canvases, status, about) };
}

async function explore(box) {
  const { space } = box.dataset;
  const { problems, population } = EXPLORER[space];
  for (const problem of Object.values(problems).filter((own) => own.landscape)) {
    problem.picture = element("img", { src: problem.landscape });
    await problem.picture.decode();
  }
  const { select, label } = menu("Problem", Object.keys(problems));
  const about = element("p");
  const halves = [half(space, 0), half(space, 1)];
  const chart = element("canvas", { className: "convergence", role: "img", ariaLabel: "The progress of both runs" });
  const runs = () => halves.map((own) => problems[select.value].runs[own.select.value]);
  let shown = 0;

  function show(generation) {
    shown = generation;
    for (const own of halves) own.draw(problems[select.value], generation);
    drawConvergence(chart, runs(), generation, space === "real");
  }
  const { controls, setLength } = player(show);
  function restart() {
    about.textContent = `${problems[select.value].about} Each population has ${population} individuals.`;
    setLength(Math.max(...runs().map((run) => run.length)));
  }

  const pair = element("div", { className: "halves" }, ...halves.map((own) => own.node));
  box.append(label, about, controls, pair, chart);
  for (const own of [select, ...halves.map((own) => own.select)]) own.onchange = restart;
  restart();
  new ResizeObserver(() => show(shown)).observe(chart);
}

document.querySelectorAll(".explorer").forEach(explore);
