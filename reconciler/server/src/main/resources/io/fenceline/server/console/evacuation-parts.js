// How an evacuation is read and shown, in its dialog, on its page, in a banner and in a timeline.

import { get } from './api.js';
import { el } from './dom.js';
import { badge, planLink, table } from './parts.js';
import { count, number } from './words.js';

/** A plan's results: the tone, the word in a real run, and the word in a dry run. */
const RESULTS = {
  MOVED: ['good', 'moved', 'already moved'],
  READY: ['good', 'ready', 'would move'],
  MOVING: ['busy', 'moving', 'being read'],
  BLOCKED: ['bad', 'blocked', 'would be blocked'],
  FAILED: ['bad', 'failed', 'would fail'],
  REFUSED: ['bad', 'refused', 'would be refused'],
  HELD_BACK: ['warn', 'held back', 'would be held back'],
  WAITING: ['plain', 'waiting', 'waiting'],
  SKIPPED: ['plain', 'skipped', 'would be skipped'],
};
const STATES = {
  RUNNING: ['busy', 'Running'], BLOCKED: ['bad', 'Blocked'], COMPLETED: ['good', 'Completed'], INCOMPLETE: ['bad', 'Incomplete'],
  CANCELLED: ['warn', 'Cancelled'], SUPERSEDED: ['plain', 'Replaced by a later run'], EXPIRED: ['warn', 'Expired'],
};
const MAX_ROWS = 200;
const NAMES_PER_WAVE = 4;

export const isOpen = ({ state }) => state === 'RUNNING' || state === 'BLOCKED';

/** Those that are not dry runs, the newest first. */
export const realEvacuations = (app) =>
  (app.evacuations?.value?.items ?? []).filter((each) => !each.dry_run).sort((one, other) => Date.parse(other.began) - Date.parse(one.began));

/** Each site of a zone is returned on its own, and the Evacuations page lists them. */
export const standbyLink = ({ zones, sites }, name) => (zones[name] || !sites[name] ? '#/evacuations' : `#/standby/${name}`);

export const evacuationLink = (id) => `#/evacuations/${encodeURIComponent(id)}`;

export const evacuationTitle = ({ planned, from, to }) => `${planned ? 'Planned evacuation' : 'Evacuation'} of ${from} to ${to}`;

export const stateOf = ({ state }) => STATES[state];

const word = (status, dryRun) => RESULTS[status][dryRun ? 2 : 1];

export const resultBadge = ({ status }, dryRun) => badge(RESULTS[status][0], word(status, dryRun));

export const isTroubled = ({ status }) => ['bad', 'warn'].includes(RESULTS[status][0]);

/** Reads only the plans that have changed since `known`. A change of state can change them all. */
export async function readEvacuation(id, known) {
  const path = `evacuations/${encodeURIComponent(id)}`;
  const news = await get(path, { changed_after: known?.revision });
  if (!known) return news;
  if (news.state !== known.state) return get(path);
  const changed = new Map(news.plans.map((row) => [row.plan, row]));
  return { ...news, plans: known.plans.map((row) => changed.get(row.plan) ?? row) };
}

const present = ({ counts }) => Object.keys(RESULTS).filter((status) => counts[status] > 0);

export const tally = (evacuation) =>
  present(evacuation).map((status) => `${number(evacuation.counts[status])} ${word(status, evacuation.dry_run)}`).join(', ') ||
  'no plan was left to move';

export const progressBar = ({ counts, total }) =>
  el('progress', { max: Math.max(1, total), value: counts.MOVED ?? 0, 'aria-label': 'Plans moved' });

/** The order in a line for each wave, since a long table shows only the first. */
export function waves({ plans }) {
  const line = ([wave, rows]) =>
    el('li', el('b', `Wave ${wave}: ${count(rows.length, 'plan')}. `), rows.slice(0, NAMES_PER_WAVE).map(({ plan }) => plan).join(', '),
      rows.length > NAMES_PER_WAVE && ` and ${number(rows.length - NAMES_PER_WAVE)} more`);
  return el('ol.waves', [...Map.groupBy(plans, ({ wave }) => wave)].map(line));
}

/** A dry run's plans in their order. In a real run, those that need the operator come first, and those that have moved last. */
export function resultTable({ plans, to, dry_run: dryRun }) {
  const urgency = (row) => (isTroubled(row) ? 0 : { MOVING: 1, MOVED: 3 }[row.status] ?? 2);
  const kept = new Set(plans.toSorted((one, other) => urgency(one) - urgency(other)).slice(0, MAX_ROWS));
  const rows = dryRun ? plans.filter((row) => kept.has(row)) : [...kept];
  const note = (row) => row.findings[0]?.message ?? (row.data_at_risk && `Data at risk: ${row.data_at_risk}`);
  return plans.length > 0 && el('div.results.ordered',
    table(['Wave', 'Plan', 'Result', 'Detail'], rows.map((row, index) =>
      el('tr', { 'data-key': row.plan },
        el('td', el('span.narrow', 'Wave '), row.wave),
        el('th', { scope: 'row' }, dryRun ? row.plan : planLink(row.plan), row.to !== to && el('span.muted', ` to ${row.to}`)),
        el('td', resultBadge(row, dryRun)),
        el('td.note', row.revoked && row.status !== 'MOVING' && el('b', 'No site is serving it. '),
          index > 0 && note(row) && note(row) === note(rows[index - 1]) ? el('span.muted', 'As above') : note(row))))),
    plans.length > rows.length && el('p.muted', `${number(plans.length - rows.length)} more are not listed. fenceline evacuations shows them all.`));
}
