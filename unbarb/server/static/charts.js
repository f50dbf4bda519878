// The Live view's two charts. A chart's columns each count the posts of `step` seconds.

import { byId, percent, shape } from "./dom.js";
import { ACTIONS } from "./results.js";

const WIDTH = 600;
const HEIGHT = 130;
const FEWEST_COLUMNS = 6;
const AVERAGED_COLUMNS = 5;
const STILL_AFTER_SECONDS = 5;

const sum = (columns, name) => columns.reduce((total, counts) => total + (counts[name] ?? 0), 0);

export function drawCharts(chart, labels) {
  const width = WIDTH / Math.max(chart.columns.length, FEWEST_COLUMNS);
  const rate = Math.ceil(drawActions(chart.columns, width) / chart.step).toLocaleString();
  const share = percent(drawLabels(chart.columns, width, labels));
  byId("action-scale").textContent = `${period(chart)} The top is ${rate} a second.`;
  byId("label-scale").textContent = `${period(chart)} The top is ${share}.`;
}

function period({ columns, step, seconds_ago: ago }) {
  if (ago === undefined) return `The whole run, ${(columns.length * step).toLocaleString()} s.`;
  if (ago < STILL_AFTER_SECONDS) return "The last minute.";
  return `The minute up to the last post, ${ago.toLocaleString()} s ago.`;
}

/** Stacked bars. Returns the count that reaches the top. */
function drawActions(columns, width) {
  const top = Math.max(1, ...columns.map((counts) => counts.posts ?? 0));
  const bars = [];
  columns.forEach((counts, place) => {
    let y = HEIGHT;
    for (const action of ACTIONS) {
      const height = ((counts[`action:${action}`] ?? 0) / top) * HEIGHT;
      y -= height;
      const box = { x: place * width, y, width: width - 2, height };
      if (height) bars.push(shape("rect", { "data-tone": action, ...box }));
    }
  });
  byId("action-chart").replaceChildren(...bars);
  return top;
}

/** A line for each label, smoothed. Returns the share that reaches the top. */
function drawLabels(columns, width, labels) {
  const lately = (place) => columns.slice(Math.max(0, place + 1 - AVERAGED_COLUMNS), place + 1);
  const places = [...columns.keys()].filter((place) => sum(lately(place), "posts"));
  const shares = labels.map((label) =>
    places.map((place) => sum(lately(place), `label:${label}`) / sum(lately(place), "posts")),
  );
  const top = Math.max(0.01, ...shares.flat());
  const lines = labels.map((label, number) => {
    // Two points for each column, so that a run of one second has a line too.
    const points = places.flatMap((place, index) => {
      const y = HEIGHT * (0.99 - (0.97 * shares[number][index]) / top);
      return [`${(place + 0.1) * width},${y}`, `${(place + 0.9) * width},${y}`];
    });
    return shape("polyline", { "data-tone": label, points: points.join(" ") });
  });
  byId("label-chart").replaceChildren(...lines);
  return top;
}
