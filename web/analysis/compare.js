// Chooses what to compare: this trace with another, or one step with another.
import { getAll } from '../api/client.js';
import { go } from '../lib/address.js';
import { h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { MOST_STEP_CHOICES } from '../lib/limits.js';
import { dropdown, notice, segments } from '../ui/controls.js';
import { Slot } from '../ui/slot.js';
import { differences } from './differences.js';
import { familyChoice, findFamilies, findSteps, slowestAndTypical } from './steps.js';

/** @import { Trace } from '../api/trace.js' */
/** @import { Listing, Parameters, Row } from '../api/types.js' */
/** @import { Place, View } from '../lib/address.js' */
/** @import { Child } from '../lib/dom.js' */

/** @typedef {{ controls: Child[], parameters?: Parameters, missing?: HTMLElement }} Choice */

/**
 * @param {Trace} trace
 * @param {AbortSignal} life
 * @returns {View}
 */
export function compareView(trace, life) {
  const modes = [
    { value: 'steps', label: 'Two steps' },
    { value: 'traces', label: 'Two traces' },
  ];
  const mode = segments('What to compare', modes, (value) =>
    go({ base: value === 'traces' ? trace.id : undefined }),
  );
  const controls = h('div', 'choices');
  const result = new Slot('', life);
  let shown = '';

  /** @param {Place} place */
  function update(place) {
    const wanted = JSON.stringify([place.base, place.range, place.step, place.base_step]);
    if (wanted === shown) return;
    shown = wanted;
    mode.set(place.base ? 'traces' : 'steps');
    result.load(async (signal) => {
      const choice = await (place.base ? chooseTraces : chooseSteps)(trace, place, signal);
      signal.throwIfAborted();
      controls.replaceChildren(h('div', 'choices', ...choice.controls));
      return choice.parameters ? differences(trace, choice.parameters, signal) : choice.missing;
    });
  }

  const content = h('div', 'report', h('div', 'choices', mode.element, controls), result.element);
  return { element: h('div', 'view scrolls', content), update };
}

/**
 * @param {Trace} trace
 * @param {Place} place its base is the trace itself until another is chosen
 * @param {AbortSignal} signal
 * @returns {Promise<Choice>}
 */
async function chooseTraces(trace, { base = '' }, signal) {
  /** @type {Listing[]} */
  const traces = await getAll('traces', {}, signal);
  const others = traces.filter(({ id, state }) => id !== trace.id && state !== 'failed');
  const options = [
    { value: trace.id, label: 'Choose a baseline…' },
    ...others.map(({ id }) => ({ value: id, label: id })),
  ];
  const controls = [
    h('strong', '', trace.id),
    h('span', 'muted', 'against'),
    dropdown('Baseline', options, base, (id) => go({ base: id })),
  ];
  if (base !== trace.id) return { controls, parameters: { base } };
  const hint = others.length ? 'Such as the same job from before a change.' : 'Upload one first.';
  return { controls, missing: notice('Choose a trace to compare with', h('p', '', hint)) };
}

/**
 * @param {Trace} trace
 * @param {Place} place
 * @param {AbortSignal} signal
 * @returns {Promise<Choice>}
 */
async function chooseSteps(trace, place, signal) {
  const families = (await findFamilies(trace, signal)).filter(({ count }) => count > 1);
  const family = families.find(({ stem }) => stem === place.range) ?? families[0];
  if (!family) {
    const hint = h('p', '', 'Steps are marked ranges that repeat. Compare two traces instead.');
    return { controls: [], missing: notice('This trace has no steps', hint) };
  }
  const { steps, isCut } = await findSteps(trace, family, signal);
  const { slowest, typical } = slowestAndTypical(steps);
  const [within, base_within] = [place.step ?? slowest.id, place.base_step ?? typical.id];

  const byLength = steps.toSorted((a, b) => b.duration - a.duration);
  const slow = new Set(byLength.slice(0, MOST_STEP_CHOICES));
  const listed = steps.filter((step) => slow.has(step) || [within, base_within].includes(step.id));
  const hasTracks = steps.some(({ track }) => track !== slowest.track);
  /** @param {Row} step */
  const describe = ({ label, duration, track }) =>
    [label, format.duration(duration), hasTracks && trace.trackLabel(track)].filter(Boolean);
  const options = listed.map((step) => ({ value: step.id, label: describe(step).join(' · ') }));
  const controls = [
    familyChoice(families, family, ({ stem }) => go({ range: stem, step: '', base_step: '' })),
    dropdown('Step', options, within, (step) => go({ step })),
    h('span', 'muted', 'against'),
    dropdown('Baseline step', options, base_within, (base_step) => go({ base_step })),
    isCut && h('span', 'muted', `of the first ${format.count(steps.length)}`),
  ];
  return { controls, parameters: { base: trace.id, within, base_within } };
}
