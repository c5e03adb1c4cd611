// A plan's history, grouped by operation, with the device readings behind each step.

import { get, planPath } from './api.js';
import { el } from './dom.js';
import { evacuationLink, evacuationTitle, isOpen, readEvacuation, realEvacuations, resultBadge } from './evacuation-parts.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, facts, icon, remedies } from './parts.js';
import { bytes, capital, fineDuration, moment, phrase, shortCommit } from './words.js';

const PAGE = 100;
const LONG_PAGE = 500;
const MAX_PAGES_SEARCHED = 10;
const MAX_EVACUATIONS = 5;

const TONES = {
  COMPLETED: 'good', GRANTED: 'good', DEBT_CLEARED: 'good', FENCED: 'info', SHIELD_RAISED: 'info', REVOKED: 'info',
  FAILED: 'bad', BLOCKED: 'bad', PROMOTION_STUCK: 'bad', FROZEN: 'bad', STOPPED: 'bad', SELF_FENCED: 'bad',
  ATTESTED: 'warn', DATA_LOSS_ACCEPTED: 'warn', DEBT_RECORDED: 'warn', DRIFT: 'warn', MISWIRED: 'warn',
  LATE_CALL: 'warn', MOVE_REFUSED: 'warn', DECOMMISSIONED: 'info', IN_SYNC: 'good', OUT_OF_SYNC: 'warn', RELAXED: 'warn',
  ROUTE_POINTED: 'good', ROUTE_FAILED: 'warn',
};
const SHAPES = { FENCED: 'locked', SHIELD_RAISED: 'shield', SHIELD_LOWERED: 'noShield', GRANTED: 'key', REVOKED: 'unready' };
const RISKS = {
  SAME_OWNER: 'none: the same owner',
  CAUGHT_UP: 'none: it caught up',
  IN_SYNC: 'none: it was in sync',
  DRAINED: 'none: it reported no lag',
  SHARED_STORAGE: 'none: the storage is shared',
  UNCONFIRMED: 'unconfirmed',
  BEHIND: 'it was behind',
};

export function timelineOf(plan, app) {
  let wanted = PAGE;
  const reports = new Map();
  /** The first entry of each operation whose start is not among the pages that have been read. */
  const starts = new Map();
  let evacuations = [];

  async function history(parameters) {
    const page = await get(`${planPath(plan)}/history`, { limit: PAGE, ...parameters });
    return { ...page, items: page.items.map(withCancellation) };
  }

  /** Reads only what is new, and then any older page that has been asked for. */
  async function ask(known) {
    const news = await history({ after: known?.items[0]?.tick });
    let all = known?.items.length && news.next === null ? { ...known, items: [...news.items, ...known.items] } : news;
    if (known && wanted > PAGE && all.items.length < wanted && all.next !== null) {
      const older = await history({ before: all.next });
      all = { items: [...all.items, ...older.items], next: older.next };
    }
    if (all.items.some((entry) => entry.milestone?.kind === 'ACTIVE' && !reports.has(entry.operation))) await measure(all.items);
    await Promise.all([findStarts(all), readEvacuations()]);
    return all;
  }

  async function findStarts({ items, next }) {
    const cut = next === null ? [] : gather(items).filter(([first]) => first.operation && first.event !== 'STARTED' && !starts.has(first.operation));
    for (const [{ operation: id }] of cut) {
      let first = null;
      let before = next;
      for (let pages = 0; pages < MAX_PAGES_SEARCHED && before !== null && first?.event !== 'STARTED'; pages++) {
        const older = await history({ operation: id, before, limit: LONG_PAGE });
        first = older.items.findLast(({ event }) => event === 'STARTED') ?? older.items.at(-1) ?? first;
        before = older.next;
      }
      starts.set(id, first);
    }
  }

  /** A plan that waits in an evacuation, or was refused by one, has nothing of it in its own history. */
  async function readEvacuations() {
    const recent = realEvacuations(app).slice(0, MAX_EVACUATIONS);
    evacuations = (await Promise.all(recent.map(({ operation: id }) => {
      const known = evacuations.find((each) => each.operation === id);
      return known && !isOpen(known) ? known : readEvacuation(id, known).catch(() => known);
    }))).filter(Boolean);
  }

  /** Gets each outage's length from the node, because only it knows which timestamps share a clock. */
  async function measure(entries) {
    const report = await get('report', { plan }).catch(() => null);
    if (!report) return;
    entries.filter((entry) => entry.milestone?.kind === 'ACTIVE').forEach((entry) => reports.set(entry.operation, null));
    report.items.flatMap((item) => item.operations).forEach((operation) => reports.set(operation.id, operation));
  }

  const feed = new Feed(ask, app.redraw);

  function showOlder() {
    wanted = feed.value.items.length + PAGE;
    feed.refresh();
  }

  function view() {
    if (!feed.value) return awaiting(feed);
    const groups = gather(feed.value.items);
    const latest = groups.find((group) => group[0].operation);
    const told = groups.map((group) => {
      const [{ operation: id, tick, event }] = group;
      const context = { start: starts.get(id), report: reports.get(id), evacuation: realEvacuations(app).find((each) => each.operation === id) };
      return { at: group.at(-1).at, item: el('li', { 'data-key': id ?? `${tick} ${event}` }, id ? operation(group, context, group === latest) : between(group)) };
    });
    for (const evacuation of evacuations.filter(({ operation: id }) => !groups.some(([first]) => first.operation === id))) {
      const row = evacuation.plans.find((each) => each.plan === plan);
      const older = told.findIndex(({ at }) => Date.parse(at) < Date.parse(evacuation.began));
      if (row) told.splice(older < 0 ? told.length : older, 0, { at: evacuation.began, item: turn(evacuation, row) });
    }
    return [
      feed.error && callout('warn', 'The timeline may be missing its newest steps.', el('p', feed.error.message)),
      el('ol.timeline', told.map(({ item }) => item)),
      feed.value.next !== null && el('button', { onclick: showOlder }, 'Show older'),
    ];
  }

  return { feed, view };
}

/** The history ends a cancelled drill with FAILED, although nothing failed. */
const withCancellation = (entry) =>
  (entry.event === 'FAILED' && entry.message.startsWith('the drill was cancelled ') ? { ...entry, event: 'CANCELLED' } : entry);

/** Groups with the newest first, and in each its steps in the order that they happened. */
function gather(newestFirst) {
  const groups = new Map();
  let run = null;
  for (const entry of newestFirst) {
    // A run of routine entries outside any operation is folded into one group.
    // So is a run of the same trouble.
    const kind = TONES[entry.event] ? wording(entry) : 'routine';
    run = entry.operation ? null : run?.kind === kind ? run : { kind };
    const key = entry.operation ?? run;
    groups.set(key, [entry, ...(groups.get(key) ?? [])]);
  }
  return [...groups.values()];
}

const wording = (entry) => `${entry.event} ${(entry.finding ?? entry).message}`;

/** A trouble that comes again is shown once, where it was last seen, with how often it came. */
function withoutRepeats(entries) {
  const same = Map.groupBy(entries, (entry) => (isTrouble(entry) ? wording(entry) : entry));
  return [...same.values()].map((all) => ({ ...all.at(-1), times: all.length, order: entries.indexOf(all.at(-1)) }))
    .sort((one, other) => one.order - other.order);
}

const isTrouble = ({ event, finding }) => Boolean(finding) || event === 'PROGRESS' || ['bad', 'warn'].includes(TONES[event]);

function turn(evacuation, row) {
  return el('li.card.turn', { 'data-key': evacuation.operation },
    el('div',
      el('a.name', { href: evacuationLink(evacuation.operation) }, evacuationTitle(evacuation)),
      el('p.muted', `${moment(evacuation.began)} · ${evacuation.who}`),
      row.findings.length > 0 && el('p', row.findings[0].message)),
    resultBadge(row));
}

function operation(steps, { start, report, evacuation }, open) {
  const first = start ?? steps[0];
  return el('details.card', { open },
    el('summary',
      el('span', el('b', title(first)), el('span.muted', `${moment(first.at)} · ${first.who}${evacuation ? ' · in an evacuation' : ''}`)),
      outcome(steps)),
    facts(
      evacuation && ['Part of', el('a', { href: evacuationLink(evacuation.operation) }, evacuationTitle(evacuation))],
      first.why && ['Reason', first.why],
      ...(report ? measures(report) : []),
      ['Commit', el('code', shortCommit(first.commit))],
      ['Operation', el('code', first.operation)],
      first.tag && ['Tag', first.tag]),
    first.tick !== steps[0].tick && el('p.muted.aside', 'Its first steps are under “Show older”.'),
    el('ol.steps', withoutRepeats(steps).map((entry) => {
      const offset = (Date.parse(entry.at) - Date.parse(first.at)) / 1000;
      return step('li', entry, `${offset < 0 ? '' : '+'}${fineDuration(offset)}`, entry.why !== first.why);
    })));
}

/** Other messages can begin with a site's name, which must not be capitalized. */
const title = ({ event, message }) => (event === 'STARTED' || message.startsWith('the ') ? capital(message) : message);

function outcome(steps) {
  const has = (event) => steps.some((entry) => entry.event === event);
  if (has('COMPLETED')) return badge('good', 'Completed');
  if (has('CANCELLED')) return badge('plain', 'Cancelled');
  if (has('FAILED')) return badge('bad', 'Failed');
  return ['BLOCKED', 'PROMOTION_STUCK'].includes(steps.at(-1).event) ? badge('bad', 'Blocked') : badge('busy', 'In progress');
}

function measures({ outage, data_at_risk: risk }) {
  const span = outage?.until_active;
  const lag = risk?.lag_bytes != null && ['UNCONFIRMED', 'BEHIND'].includes(risk.basis) && `; last lag ${bytes(risk.lag_bytes)}`;
  const lossWindow = risk?.loss_window_seconds != null && `; up to ${fineDuration(risk.loss_window_seconds)} of writes`;
  return [
    span && ['Revoke to active', [fineDuration(span.seconds), span.doubts.length > 0 && ` (${span.doubts.join('; ')})`]],
    risk && ['Data at risk', [RISKS[risk.basis] ?? phrase(risk.basis), lag, lossWindow]],
  ];
}

function between(entries) {
  const lines = withoutRepeats(entries).map((entry) => step('div.aside', entry, moment(entry.at), true)).reverse();
  if (lines.length === 1) return lines;
  return el('details.routine', el('summary.muted', el('span', `${entries.length} routine events, until ${moment(entries.at(-1).at)}`)), lines);
}

function step(tag, entry, when, withReason) {
  const { message } = entry.finding ?? entry;
  const evidence = [...new Set(entry.evidence)].filter((line) => !message.includes(line));
  const tone = TONES[entry.event] ?? 'plain';
  return el(`${tag}.step.${tone}`, icon(SHAPES[entry.event] ?? tone),
    el('div',
      el('p', el('time.muted', { datetime: entry.at, title: entry.at }, when),
        entry.event !== 'PROGRESS' && el('span.label', `${phrase(entry.event)}: `), message,
        entry.times > 1 && el('span.muted', ` (${entry.times} times)`)),
      entry.finding && remedies(entry.finding.remedies),
      withReason && entry.why && el('p', el('q', entry.why), ` (${entry.who})`),
      evidence.length > 0 && el('ul.evidence', { 'aria-label': 'Evidence' }, evidence.map((line) => el('li', line)))));
}
