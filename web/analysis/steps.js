// Finds the ranges that repeat as the steps of a job.
import { MOST_RANGE_CHOICES, MOST_STEPS, MOST_SUMMARY_ROWS } from '../lib/limits.js';
import { shortName, stemOf } from '../lib/names.js';
import { dropdown } from '../ui/controls.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { List, Row } from '../api/types.js' */

/**
 * Ranges with one name, or with names that differ by a last number, like "ProfilerStep#12".
 * @typedef {{ stem: string, names: string[], count: number, total: number }} Family
 */

/**
 * The likeliest first: those named like steps, then those that repeat, then the longest.
 * @param {Trace} trace
 * @param {AbortSignal} signal
 */
export async function findFamilies(trace, signal) {
  /** @type {List} */
  const { items } = await trace.get('analysis/ranges', { limit: MOST_SUMMARY_ROWS }, signal);
  /** @type {Map<string, Family>} */
  const families = new Map();
  for (const { name, count, cpu_total } of items) {
    const stem = stemOf(name);
    const family = families.get(stem) ?? { stem, names: [], count: 0, total: 0 };
    families.set(stem, family);
    family.names.push(name);
    family.count += count;
    family.total += cpu_total;
  }
  /** @param {Family} family */
  const rank = ({ stem, count }) =>
    2 * Number(/step$|iter(ation)?$/i.test(stem)) + Number(count > 1);
  const ranked = [...families.values()].sort((a, b) => rank(b) - rank(a) || b.total - a.total);
  return ranked.slice(0, MOST_RANGE_CHOICES);
}

/** The filter that selects a family's ranges. @param {Family} family */
export const familyFilter = ({ stem, names }) =>
  names.length > 1 ? { q: stem } : { name: names[0] };

/**
 * A family's ranges in time order, each with its `number` on its own track and its `duration`.
 * @param {Trace} trace
 * @param {Family} family
 * @param {AbortSignal} signal
 */
export async function findSteps(trace, family, signal) {
  const parameters = { ...familyFilter(family), limit: MOST_STEPS };
  /** @type {List} */
  const { items, total } = await trace.get('analysis/ranges/instances', parameters, signal);
  /** @type {Map<string, number>} */
  const seen = new Map();
  /** @type {Row[]} */
  const steps = items
    .filter(({ name }) => stemOf(name) === family.stem)
    .map((step) => {
      const number = (seen.get(step.track) ?? 0) + 1;
      seen.set(step.track, number);
      const label = family.names.length > 1 ? step.name : `${step.name} ${number}`;
      return { ...step, label, duration: step.end - step.start };
    });
  return { steps, isCut: total > items.length };
}

/**
 * The slowest step, and the median one of its track.
 * @param {Row[]} steps at least one
 */
export function slowestAndTypical(steps) {
  const sorted = steps.toSorted((a, b) => b.duration - a.duration);
  const peers = sorted.filter(({ track }) => track === sorted[0].track);
  const among = peers.length > 1 ? peers : sorted;
  return { slowest: sorted[0], typical: among[among.length >> 1] };
}

/**
 * @param {Family[]} families
 * @param {Family} chosen
 * @param {(family: Family) => void} onChoice
 */
export function familyChoice(families, chosen, onChoice) {
  const options = families.map(({ stem }, i) => ({ value: String(i), label: shortName(stem) }));
  return dropdown('Range', options, String(families.indexOf(chosen)), (i) =>
    onChoice(families[+i]),
  );
}
