// A plan's history, grouped by operation, with the device readings behind each step.

import { get, planPath } from './api.js';
import { el } from './dom.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, facts, icon, remedies } from './parts.js';
import { bytes, capital, fineDuration, moment, phrase, shortCommit } from './words.js';

const PAGE = 100;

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

export function timelineOf(plan, redraw) {
  let wanted = PAGE;
  const reports = new Map();
  const history = (parameters) => get(`${planPath(plan)}/history`, { limit: PAGE, ...parameters });

  /** Reads only what is new, and then any older page that has been asked for. */
  async function ask(known) {
    const news = await history({ after: known?.items[0]?.tick });
    let all = known?.items.length && news.next === null ? { ...known, items: [...news.items, ...known.items] } : news;
    if (known && wanted > PAGE && all.items.length < wanted && all.next !== null) {
      const older = await history({ before: all.next });
      all = { items: [...all.items, ...older.items], next: older.next };
    }
    if (all.items.some((entry) => entry.milestone?.kind === 'ACTIVE' && !reports.has(entry.operation))) await measure(all.items);
    return all;
  }

  /** Gets each outage's length from the node, because only it knows which timestamps share a clock. */
  async function measure(entries) {
    const report = await get('report', { plan }).catch(() => null);
    if (!report) return;
    entries.filter((entry) => entry.milestone?.kind === 'ACTIVE').forEach((entry) => reports.set(entry.operation, null));
    report.items.flatMap((item) => item.operations).forEach((operation) => reports.set(operation.id, operation));
  }

  const feed = new Feed(ask, redraw);

  function showOlder() {
    wanted = feed.value.items.length + PAGE;
    feed.refresh();
  }

  function view() {
    if (!feed.value) return awaiting(feed);
    const groups = gather(feed.value.items);
    const latest = groups.find((group) => group[0].operation);
    return [
      feed.error && callout('warn', 'The timeline may be missing its newest steps.', el('p', feed.error.message)),
      el('ol.timeline', groups.map((group) =>
        el('li', { 'data-key': group[0].operation ?? `${group[0].tick} ${group[0].event}` },
          group[0].operation ? operation(group, reports.get(group[0].operation), group === latest) : between(group)))),
      feed.value.next !== null && el('button', { onclick: showOlder }, 'Show older'),
    ];
  }

  return { feed, view };
}

/** Groups with the newest first, and in each its steps in the order that they happened. */
function gather(newestFirst) {
  const groups = new Map();
  let routine = null;
  for (const entry of newestFirst) {
    // A run of routine entries outside any operation is folded into one group.
    routine = !entry.operation && !TONES[entry.event] ? (routine ?? entry) : null;
    const key = entry.operation ?? routine ?? entry;
    groups.set(key, [entry, ...(groups.get(key) ?? [])]);
  }
  return [...groups.values()];
}

function operation(steps, report, open) {
  const [first] = steps;
  return el('details.card', { open },
    el('summary',
      el('span', el('b', title(first)), el('span.muted', `${moment(first.at)} · ${first.who}`)),
      outcome(steps)),
    facts(
      first.why && ['Reason', first.why],
      ...(report ? measures(report) : []),
      ['Commit', el('code', shortCommit(first.commit))],
      ['Operation', el('code', first.operation)],
      first.tag && ['Tag', first.tag]),
    el('ol.steps', steps.map((entry) => {
      const offset = (Date.parse(entry.at) - Date.parse(first.at)) / 1000;
      return step('li', entry, `${offset < 0 ? '' : '+'}${fineDuration(offset)}`, entry !== first && entry.why !== first.why);
    })));
}

/** Other messages can begin with a site's name, which must not be capitalized. */
const title = ({ event, message }) => (event === 'STARTED' ? capital(message) : message);

function outcome(steps) {
  const has = (event) => steps.some((entry) => entry.event === event);
  if (has('COMPLETED')) return badge('good', 'Completed');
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
  const lines = entries.map((entry) => step('div.aside', entry, moment(entry.at), true)).reverse();
  if (lines.length === 1) return lines;
  return el('details.routine', el('summary.muted', el('span', `${lines.length} routine events, until ${moment(entries.at(-1).at)}`)), lines);
}

function step(tag, entry, when, withReason) {
  const tone = TONES[entry.event] ?? 'plain';
  return el(`${tag}.step.${tone}`, icon(SHAPES[entry.event] ?? tone),
    el('div',
      el('p', el('time.muted', { datetime: entry.at, title: entry.at }, when),
        entry.event !== 'PROGRESS' && el('span.label', `${phrase(entry.event)}: `), (entry.finding ?? entry).message),
      entry.finding && remedies(entry.finding.remedies),
      withReason && entry.why && el('p', el('q', entry.why), ` (${entry.who})`),
      entry.evidence.length > 0 && el('ul.evidence', { 'aria-label': 'Evidence' }, entry.evidence.map((line) => el('li', line)))));
}
