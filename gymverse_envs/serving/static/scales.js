// The axes of a chart: which values they span and label, and where a value falls, in percent.

import { percent, rounded } from "./wording.js";

const LEVELS = 10;

const least = (values) => values.reduce((a, b) => Math.min(a, b));
const most = (values) => values.reduce((a, b) => Math.max(a, b));

/** A step of 1, 2 or 5 times a power of ten that cuts the span into at most `parts`. */
function stepFor(span, parts) {
  const power = 10 ** Math.floor(Math.log10(span / parts));
  return [1, 2, 5, 10].map((factor) => factor * power).find((step) => step * parts >= span) ?? span;
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, index) => (first + index) * step);
}

export function horizontal(values) {
  const [low, high] = [least(values), most(values)];
  return {
    ticks: multiples(Math.max(1, stepFor(high - low || 1, 6)), low, high),
    place: (value) => (high > low ? 3 + (94 * (value - low)) / (high - low) : 50),
  };
}

function upright(low, high, ticks, label, exactly = label) {
  return { ticks, label, exactly, place: (value) => (100 * (high - value)) / (high - low) };
}

/** `unit` is "share", "level", or anything else for a plain number. */
export function vertical(values, unit) {
  if (unit === "share") return upright(0, 1, multiples(0.25, 0, 1), (share) => `${100 * share}%`, percent);
  if (unit === "level") {
    const top = Math.max(1, Math.ceil(most(values) / LEVELS)) * LEVELS;
    return upright(0.5, top, [1, 0.4 * top, 0.7 * top, top].map(Math.round), rounded);
  }
  const [low, high] = [Math.min(0, least(values)), Math.max(0, most(values))];
  const step = stepFor(high - low || 1, 4);
  const [bottom, top] = [Math.floor(low / step) * step, Math.ceil((high > low ? high : 1) / step) * step];
  return upright(bottom, top, multiples(step, bottom, top), rounded);
}
