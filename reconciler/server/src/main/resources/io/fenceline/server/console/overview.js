// The list of plans, the most urgent first. The node does the counting, sorting, filtering and paging.

import { get } from './api.js';
import { announce, el } from './dom.js';
import { Feed } from './feed.js';
import { GRADES, awaiting, badge, callout, heading, icon, overviewLink, planLink, table } from './parts.js';
import { count, number, phrase } from './words.js';

const PAGE = 50;
const TYPING_MILLIS = 150;
const DRILL_NOTICES = { DRILL_FAILED: 'Drill failed', DRILL_OVERDUE: 'Drill overdue', DRILL_COPY_LEFT: 'Drill copy left' };

export function overviewPage(app, first) {
  let filter = first;
  let typing;
  const feed = new Feed(() => get('overview', { ...filter, limit: PAGE }), app.redraw);
  const link = (change) => overviewLink({ ...filter, offset: null, ...change });

  async function refilter(next) {
    filter = next;
    const box = document.getElementById('search');
    if (box.value !== (filter.search ?? '')) box.value = filter.search ?? '';
    await feed.refresh();
    if (feed.value) announce(`${count(feed.value.matching, 'plan')} listed`);
  }

  function onSearch(event) {
    filter = { ...filter, offset: null, search: event.target.value };
    history.replaceState(null, '', link({}));
    clearTimeout(typing);
    typing = setTimeout(() => event.target.isConnected && refilter(filter), TYPING_MILLIS);
  }

  /** A link that turns a filter on, or off if it is on. */
  function toggle(tag, change, ...children) {
    const on = Object.entries(change).every(([key, value]) => (filter[key] ?? null) === value);
    const off = Object.fromEntries(Object.keys(change).map((key) => [key, null]));
    return el(tag, { href: link(on ? off : change), 'aria-current': on && 'true', 'data-key': Object.values(change).join() }, children);
  }

  /** "Cannot fail over" also counts the plans that are in a worse condition, or it would say 0 in an outage. */
  function tiles(overview) {
    return el('nav.tiles', { 'aria-label': 'Plans by state' },
      Object.entries(GRADES).map(([grade, { tone, name, meaning }]) => {
        const [plans, change] = grade === 'UNREADY'
          ? [overview.total - overview.can_fail_over, { grade: null, can_fail_over: 'false' }]
          : [overview.grades[grade], { grade, can_fail_over: null }];
        return toggle(`a.card.tile.${plans > 0 ? tone : 'plain'}`, change,
          el('span.label', icon(tone), name),
          el('b', number(plans)),
          el('span.muted', meaning));
      }));
  }

  function chips(title, list) {
    return list.length > 0 && el('nav.chips', { 'aria-label': title, 'data-key': title }, el('span.muted', title), list);
  }

  function filters(overview) {
    const owners = Object.entries(overview?.owners ?? {}).sort((one, other) => other[1] - one[1]);
    return el('div.filters',
      el('input', {
        id: 'search', type: 'search', value: first.search, maxlength: 200, autocomplete: 'off', oninput: onSearch,
        'aria-label': 'Search plans', placeholder: 'Search by name, description or label=value',
      }),
      chips('Owner', owners.slice(0, 8).map(([owner, plans]) => toggle('a.chip', { owner }, owner, el('b', number(plans))))),
      filter.unreachable && chips('Cannot reach', [toggle('a.chip', { unreachable: filter.unreachable }, filter.unreachable)]),
      filter.device && chips('Shared device', [toggle('a.chip', { device: filter.device }, filter.device)]),
      Object.entries(filter).some(([key, value]) => value && key !== 'offset') && el('a', { href: '#/' }, 'Clear filters'));
  }

  function causes(overview) {
    return chips('Most common problems', overview.causes.map(({ code, site, plans }) =>
      toggle('a.chip', { code, site }, site ? `${site}: ${phrase(code).toLowerCase()}` : phrase(code), el('b', number(plans)))));
  }

  /** A site that is out of reach has this link in its incident. */
  function returns({ to_return: toReturn, incidents }) {
    return chips('Return to standby', Object.entries(toReturn).filter(([site]) => !incidents.some((each) => each.sites.includes(site)))
      .map(([site, plans]) => el('a.chip', { href: `#/standby/${site}`, 'data-key': site }, site, el('b', number(plans)))));
  }

  function pager({ offset, matching, items }) {
    const turn = (text, to, possible) =>
      el('button', { 'aria-disabled': String(!possible), onclick: () => possible && (location.hash = link({ offset: to })) }, text);
    return el('div.pager',
      el('span.muted', el('kbd', '/'), ' search ', el('kbd', 'j'), el('kbd', 'k'), ' move ', el('kbd', 'Enter'), ' open'),
      el('span', `${number(offset + 1)}–${number(offset + items.length)} of ${number(matching)}`),
      matching > PAGE && [
        turn('Previous', Math.max(0, offset - PAGE), offset > 0),
        turn('Next', offset + PAGE, offset + PAGE < matching),
      ]);
  }

  function list(overview) {
    // The pager is above the rows. Below them, a keyboard user would need fifty presses of Tab to reach it.
    if (overview.matching > 0) return [pager(overview), planTable(overview.items)];
    return el('p.card.empty', overview.total > 0
      ? 'No plan matches these filters.'
      : ['Commit a plan, or see whether ', el('a', { href: '#/git' }, 'Git'), ' has refused one.']);
  }

  function view() {
    const overview = feed.value;
    const lost = app.cluster.value?.lost_plans ?? [];
    return [
      heading(app.doubt && overview && 'Last known: ', overview ? headline(overview) : 'Plans'),
      lost.length > 0 && el('section', callout('bad', `${count(lost.length, 'plan')} lost with the store, and not enforced.`,
        el('p', el('a', { href: '#/nodes' }, 'See which')))),
      overview && [tiles(overview), causes(overview), returns(overview)],
      el('search', filters(overview)),
      overview ? list(overview) : awaiting(feed),
    ];
  }

  return { title: 'Plans', tab: 'Plans', feeds: [feed], view, refilter };
}

function headline({ total, can_fail_over: able, grades: { DOWN: down } }) {
  if (total === 0) return 'No plans';
  if (down > 0) return `${number(down)} of ${count(total, 'plan')} ${down === 1 ? 'is' : 'are'} down or unknown`;
  return `${number(able)} of ${count(total, 'plan')} could fail over`;
}

export function planTable(items) {
  return el('div.plans',
    table(['Condition', 'Plan', 'Serving', 'Owner', 'Generation', 'State', 'Can fail over', 'Needs attention'], items.map(row)));
}

function serving({ answer, site }) {
  if (answer === 'YES') return `Yes, at ${site}`;
  return answer === 'NOT_CHECKED' ? 'Not checked' : el('b', phrase(answer));
}

function row(item) {
  const { tone, name } = GRADES[item.grade];
  return el('tr', { 'data-key': item.plan },
    el('td', badge(tone, name)),
    el('th', { scope: 'row' }, planLink(item.plan), el('p.muted.clipped', item.description)),
    el('td', el('span.narrow', 'Serving: '), serving(item.serving)),
    el('td', item.owner ?? 'none'),
    el('td', item.generation),
    el('td', phrase(item.state)),
    el('td', el('span.narrow', 'Can fail over: '), item.can_fail_over ? 'Yes' : el('b', 'No')),
    el('td.wide', attention(item)));
}

/** A plan that cannot fail over always says why, whatever else needs attention. */
function attention({ finding, obstacle, findings }) {
  const repeats = obstacle && finding && obstacle.code === finding.code && obstacle.site === finding.site;
  const cause = obstacle && !repeats && el('p', el('b', 'Cannot fail over: '), obstacle.message);
  const drill = DRILL_NOTICES[finding?.code];
  const other = finding && el('p', drill && [badge('info', drill), ' '], finding.message);
  const more = findings - [cause, other].filter(Boolean).length;
  return [cause, other, more > 0 && el('span.muted.more', `+${more} more`)];
}
