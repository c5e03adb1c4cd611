// The drills on a plan's page: the one that is running, the last result, and when the next is due.

import { cancelDrill, drill } from './actions.js';
import { get, planPath } from './api.js';
import { el } from './dom.js';
import { Feed } from './feed.js';
import { badge, callout, facts, findings, section, stages } from './parts.js';
import { bytes, count, duration, fineDuration, moment } from './words.js';

const STEPS = { COPYING: 'Copy', PROMOTING: 'Promote', CHECKING: 'Check', REMOVING: 'Remove' };
const NOT_BEGUN = { REQUESTED: 'Waiting for its node.', WAITING: 'Waiting for another drill on the same node.' };
const ENTRIES_PER_PAGE = 500;
const MAX_PAGES = 20;

/** `status` is the feed of the plan's status, and `button` makes a button that opens an action. */
export function drillsOf(name, status, button, redraw) {
  /** The status has only the short form of the last result. The history entry that ended the drill has all of it. */
  async function ask(known) {
    const id = status.value?.drill.last?.id;
    if (!id || known?.id === id) return known ?? {};
    let before;
    for (let pages = 0; pages < MAX_PAGES && before !== null; pages++) {
      const page = await get(`${planPath(name)}/history`, { operation: id, limit: ENTRIES_PER_PAGE, before });
      const result = page.items.find((entry) => entry.drill)?.drill;
      if (result) return { id, result };
      before = page.next;
    }
    return { id };
  }

  const feed = new Feed(ask, redraw);

  function view() {
    const { sites, running, last, last_passed_at: passedAt, next_at: next, overdue } = status.value.drill;
    if (sites.length === 0 && !running && !last && !next) return false;
    return section('Drills', el('div.card.padded.drills',
      running && underWay(running, button),
      last ? outcome(last, feed.value?.id === last.id ? feed.value : null) : !running && el('p.muted', 'No drill has finished yet.'),
      el('div.pager',
        facts(
          last && !last.passed && ['Last passed', passedAt ? moment(passedAt) : 'never'],
          ['Next due', [next ? moment(next) : 'not scheduled', overdue && [' ', badge('warn', 'Overdue')]]]),
        !running && sites.length > 0 && button('button', 'Start a drill…', drill))));
  }

  return { feed, view };
}

function underWay({ site, who, step, progress, kept_until: keptUntil, access }, button) {
  if (keptUntil) {
    return callout('info', `The copy is kept until ${moment(keptUntil)}.`,
      access && el('p', `On the host of ${site}: `, el('code', access)),
      button('button', 'Remove the copy…', cancelDrill(true)));
  }
  const names = Object.keys(STEPS);
  return callout('busy', `A drill of ${site} is running, started by ${who}.`,
    NOT_BEGUN[step] ? el('p', NOT_BEGUN[step]) : stages(Object.values(STEPS), names.indexOf(step in STEPS ? step : 'REMOVING')),
    progress?.done_bytes > 0 && copied(progress),
    button('button', 'Cancel the drill…', cancelDrill(false)));
}

const copied = ({ done_bytes: done, total_bytes: total }) =>
  el('p', total > 0 && el('progress', { value: done, max: total, 'aria-label': 'Copied' }), bytes(done), total > 0 && ` of ${bytes(total)}`);

/** `full` is null until the history has been read, and has no `result` if the history no longer reaches back to it. */
function outcome(last, full) {
  const result = full?.result;
  const { recovery_seconds: recovery, lag_seconds: lag } = last;
  return [
    el('p', last.passed ? badge('good', 'Passed') : badge('bad', 'Failed'), ' ',
      el('b', `${last.site}, ${duration(last.age_seconds)} ago`), ' ', el('span.muted', moment(last.at))),
    !last.passed && findings('bad', (result?.failures ?? [last.failure]).map((message) => ({ message, remedies: [] }))),
    facts(
      ['Recovery time (RTO)', figure(recovery, result?.rto_seconds)],
      ['Data lag (RPO)', figure(lag, result?.rpo_seconds)],
      result?.copy_seconds != null &&
        ['Copy', [fineDuration(result.copy_seconds), result.copied_bytes > 0 && ` for ${bytes(result.copied_bytes)}`]]),
    result && el('div', { 'data-key': last.id },
      items('Checks', result.checks, 'passed'),
      items('Fences, shields and routes', result.devices, 'read'),
      folded('Not tested', count(result.not_tested.length, 'thing'), false, result.not_tested.map((text) => el('li', text)))),
    full && !result && el('p.muted', 'Its details are no longer in the recent history.'),
  ];
}

function figure(measured, objective) {
  const met = measured !== null && measured <= objective;
  return [
    measured === null ? 'not measured' : fineDuration(measured),
    objective != null && [' ', badge(met ? 'good' : 'bad', `${met ? 'meets' : 'misses'} ${objective} s`)],
  ];
}

function items(title, list, good) {
  const passed = list.filter((item) => item.passed).length;
  return list.length > 0 && folded(title, `${passed} of ${list.length} ${good}`, passed < list.length, list.map((item) =>
    el('li', item.passed ? badge('good', good) : badge('bad', 'failed'), ' ', el('b', item.name), ' ', el('span.muted', item.detail))));
}

const folded = (title, tally, open, lines) =>
  el('details', { open, 'data-key': title }, el('summary', el('b', title), el('span.muted', tally)), el('ul', lines));
