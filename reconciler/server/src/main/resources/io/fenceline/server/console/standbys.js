// Returns one site to standby for a selection of plans. Each plan gets a dry run and a request of its own.

import { standby } from './actions.js';
import { ApiError, get, isName, planPath, post } from './api.js';
import { whyReadOnly } from './banners.js';
import { el } from './dom.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, heading, planLink, table } from './parts.js';
import { siteButton } from './dialog-button.js';
import { count, number } from './words.js';

const PAGE = 200;
const AT_ONCE = 4;
// The overview can be this far behind a request that was just accepted.
const SETTLE_MILLIS = 6000;
const TAB = 'Evacuations';

export function standbysPage(app, site) {
  if (!isName(site)) return { title: 'No such site', tab: TAB, feeds: [], view: () => heading('That is not the name of a site') };
  let search = '';
  const feed = new Feed(() => get('overview', { standby: site, search, limit: PAGE }), app.redraw);
  const selected = new Set();
  /** By plan: when its request was answered, and any error. */
  const sent = new Map();

  const isSettling = ({ plan }) => sent.has(plan) && !sent.get(plan).error && Date.now() - sent.get(plan).at < SETTLE_MILLIS;
  const isNeeded = (item) => item.standby === 'NEEDED' && !isSettling(item);

  function select(items, on) {
    items.forEach(({ plan }) => (on ? selected.add(plan) : selected.delete(plan)));
    app.redraw();
  }

  function onAnswer(plan, error) {
    sent.set(plan, { at: Date.now(), error });
    selected.delete(plan);
  }

  function result(item) {
    if (item.standby === 'READY') return [badge('good', 'Standby, ready')];
    if (!isNeeded(item)) return [badge('busy', 'Returning')];
    const { error } = sent.get(item.plan) ?? {};
    if (error) return [badge('bad', error.refused ? 'Refused' : 'May have started'), error.message];
    return [sent.has(item.plan) ? badge('bad', 'Did not return') : badge('unready', 'Not a standby'), item.finding?.message];
  }

  function row(item) {
    const [state, note] = result(item);
    return el('tr', { 'data-key': item.plan },
      el('td', el('input', {
        type: 'checkbox', 'aria-label': `Select ${item.plan}`, disabled: !isNeeded(item), checked: isNeeded(item) && selected.has(item.plan),
        onchange: ({ target }) => select([item], target.checked),
      })),
      el('th', { scope: 'row' }, planLink(item.plan)),
      el('td', state),
      el('td.note', note));
  }

  function list({ items, matching }) {
    if (items.length === 0) return el('p.card.empty', `No plan here has ${site} as a standby.`);
    const having = (state) => number(items.filter((item) => item.standby === state).length);
    return [
      el('p', { role: 'status' }, `${having('READY')} ready, ${having('RETURNING')} returning, ${having('NEEDED')} not a standby.`,
        matching > items.length && ` These are the ${PAGE} most urgent of ${number(matching)}.`),
      el('div.results.ordered', table(['Select', 'Plan', site, 'Detail'], items.toSorted((one, other) => one.plan.localeCompare(other.plan)).map(row))),
    ];
  }

  function view() {
    const needed = feed.value?.items.filter(isNeeded) ?? [];
    const chosen = needed.filter(({ plan }) => selected.has(plan));
    const all = needed.length > 0 && chosen.length === needed.length;
    return [
      el('div.title', el('div', heading(`Return ${site} to standby`), whyReadOnly(app) && el('p.muted', whyReadOnly(app))),
        el('div.actions', siteButton(app, 'button.primary', `Return for ${count(chosen.length, 'plan')}…`, {
          site, action: () => returnAll(site, chosen, onAnswer), whyNot: chosen.length === 0 && 'Select a plan first.', onAccepted: () => feed.refresh(),
        }))),
      el('search.filters',
        el('input', {
          id: 'search', type: 'search', maxlength: 200, autocomplete: 'off', 'aria-label': 'Search plans',
          placeholder: 'Search by name, description or label=value',
          oninput({ target }) {
            search = target.value;
            feed.refresh();
          },
        }),
        needed.length > 0 && el('button', { onclick: () => select(needed, !all) }, all ? 'Select none' : `Select all ${number(needed.length)}`)),
      feed.value ? list(feed.value) : awaiting(feed),
    ];
  }

  return { title: `Return ${site} to standby`, tab: TAB, feeds: [feed], view };
}

/** The action of one plan's dialog, for many. Only the plans whose dry run passed are sent. */
function returnAll(site, items, onAnswer) {
  const single = standby(site);
  let newest = null;
  let passed = [];

  async function tryAll(send) {
    const mine = (newest = Symbol());
    const rows = await mapInTurns(items, (item) =>
      mine === newest && send(item).then((run) => ({ ...item, run }), (error) => ({ ...item, error })));
    const allowed = rows.filter((row) => row.run?.allowed);
    if (mine === newest) passed = allowed;
    const doubtful = allowed.filter(({ run }) => run.blockers.length > 0).length;
    const left = rows.length - allowed.length;
    return {
      rows,
      allowed: allowed.length > 0,
      summary: [
        `${number(allowed.length)} of ${count(rows.length, 'plan')} would be started`,
        doubtful > 0 && `${number(doubtful)} may not finish`,
        left > 0 && `${number(left)} would be left out`,
      ].filter(Boolean).join(', '),
      refusals: [],
      blockers: rows.filter((row) => !row.run?.allowed || row.run.blockers.length > 0),
      warnings: allowed.filter(({ run }) => run.blockers.length === 0 && run.warnings.length > 0),
    };
  }

  /** Fails if any request did, so that the operator hears of it even after leaving this page. */
  async function sendAll(send) {
    const failures = [];
    await mapInTurns(passed, async (item) => {
      const error = await send(item).then(() => null, (failure) => failure);
      onAnswer(item.plan, error);
      if (error) failures.push({ error, message: `${item.plan}: ${error.message}`, remedies: [] });
    });
    if (failures.length === 0) return;
    const { error, message } = failures.find((each) => !each.error.refused) ?? failures[0];
    throw new ApiError(error.status, { detail: message, refusals: failures });
  }

  return {
    ...single,
    title: () => `Return ${site} to standby for ${count(items.length, 'plan')}`,
    ask([path, body], more) {
      const send = ({ plan, generation }) => post(`${planPath(plan)}/${path}`, { ...body, ...more, expected_generation: generation });
      return more.dry_run ? tryAll(send) : sendAll(send);
    },
    partlyDone: ({ refusals }) => refusals.length < passed.length && `Refused for ${count(refusals.length, 'plan')}. The others were started.`,
    forecast: ({ rows }) => [
      callout('info', 'Keep this tab open until the dialog closes.', ' It sends one request for each plan.'),
      el('div.results', table(['Plan', 'Dry run', 'Detail'], rows.map(forecastRow))),
    ],
  };
}

function forecastRow({ plan, run, error }) {
  const [tone, text] = !run?.allowed ? ['bad', 'left out'] : run.blockers.length > 0 ? ['warn', 'may not finish'] : ['good', 'would start'];
  const notes = run ? [...run.refusals, ...run.blockers, ...run.warnings] : [error];
  return el('tr', { 'data-key': plan },
    el('th', { scope: 'row' }, plan),
    el('td', badge(tone, text)),
    el('td.note', notes.map(({ message }) => el('p', message)), run?.allowed && el('p', `Data at risk: ${run.data_at_risk}`)));
}

/** A browser has only a few connections to a node, and the page needs some to stay current. */
async function mapInTurns(items, work) {
  const results = [];
  const queue = items.entries();
  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    for (const [index, item] of queue) results[index] = await work(item);
  }));
  return results;
}
