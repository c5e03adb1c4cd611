// The list of evacuations, wherever they were started, and one evacuation's progress and result.

import { isName } from './api.js';
import { whyReadOnly } from './banners.js';
import { announce, el } from './dom.js';
import { cancelButton, evacuateButton } from './evacuate.js';
import {
  evacuationLink, evacuationTitle, isOpen, progressBar, readEvacuation, realEvacuations, resultTable, standbyLink, stateOf, tally,
} from './evacuation-parts.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, facts, findings, heading, section, table } from './parts.js';
import { count, moment, number } from './words.js';

const TAB = 'Evacuations';

export function evacuationsPage(app) {
  function siteRow(summary, site) {
    const members = site in summary.sites ? [site] : summary.zones[site];
    const owned = members.reduce((sum, each) => sum + (summary.owners[each] ?? 0), 0);
    const toReturn = summary.to_return[site] ?? 0;
    const incident = summary.incidents.find((each) => each.site === site || each.sites.includes(site));
    return el('li', { 'data-key': site },
      el('p', el('b', site), el('span.muted', members.length > 1 && ` (${members.join(', ')})`, ` is the primary of ${count(owned, 'plan')}`)),
      toReturn > 0 && el('a.button', { href: `#/standby/${site}` }, `Return to standby (${number(toReturn)})…`),
      (owned > 0 || incident?.stranded > 0) && evacuateButton(app, site, { planned: !incident }, `Evacuate ${site}…`, 'button'));
  }

  function history() {
    if (!app.evacuations) return el('p.card.empty', 'Evacuations need a token for all plans.');
    if (!app.evacuations.value) return awaiting(app.evacuations);
    const real = realEvacuations(app);
    if (real.length === 0) return el('p.card.empty', 'There are no evacuations.');
    return el('div.results', table(['Evacuation', 'State', 'Plans'], real.map((each) =>
      el('tr', { 'data-key': each.operation },
        el('th', { scope: 'row' }, el('a', { href: evacuationLink(each.operation) }, evacuationTitle(each)),
          el('p.muted', `${moment(each.began)} · ${each.who}`)),
        el('td', badge(...stateOf(each))),
        el('td.note', tally(each))))));
  }

  function view() {
    const summary = app.summary.value;
    return [
      heading(TAB),
      whyReadOnly(app) && el('p.muted', whyReadOnly(app)),
      section('Sites', summary ? el('ul.card.site-list', Object.keys({ ...summary.zones, ...summary.sites }).map((site) => siteRow(summary, site))) : awaiting(app.summary)),
      section('Recent evacuations', history()),
    ];
  }

  return { title: TAB, tab: TAB, feeds: [], view };
}

export function evacuationPage(app, id) {
  if (!isName(id)) return { title: 'No such evacuation', tab: TAB, feeds: [], view: () => heading('That is not the id of an evacuation') };
  const feed = new Feed((known) => readEvacuation(id, known), app.redraw);

  function steps(evacuation) {
    const { from, to, planned, selector, state } = evacuation;
    const again = (text) => evacuateButton(app, from, { to, planned, selector }, text, 'button.primary');
    if (evacuation.dry_run) return null;
    if (isOpen(evacuation)) return [state === 'BLOCKED' && again('Run it again with overrides…'), cancelButton(app, evacuation, () => feed.refresh())];
    if (state === 'COMPLETED') return app.summary.value && el('a.button', { href: standbyLink(app.summary.value, from) }, `Return ${from} to standby…`);
    return state === 'SUPERSEDED' ? el('a.button', { href: '#/evacuations' }, 'See the later run') : again('Run it again…');
  }

  function view() {
    const evacuation = feed.value;
    if (!evacuation) return el('div.title', el('div', heading('Evacuation'), awaiting(feed)));
    const [tone, state] = stateOf(evacuation);
    const unserved = evacuation.plans.filter(({ revoked, status }) => revoked && status !== 'MOVING').length;
    announce(`${evacuationTitle(evacuation)}: ${state}`);
    return [
      el('div.title', el('div', heading(evacuation.dry_run && 'Dry run: ', evacuationTitle(evacuation))), el('div.actions', steps(evacuation))),
      callout(app.doubt ? 'unready' : tone, [app.doubt && 'Last known: ', `${state}: ${tally(evacuation)}.`],
        !evacuation.dry_run && progressBar(evacuation),
        evacuation.detail && el('p', evacuation.detail),
        unserved > 0 && el('p', `No site is serving ${count(unserved, 'plan')}.`)),
      facts(
        ['Started', `${moment(evacuation.began)} by ${evacuation.who}`],
        evacuation.ended && ['Ended', moment(evacuation.ended)],
        evacuation.reason && ['Reason', evacuation.reason],
        evacuation.selector && ['Only labels', el('code', evacuation.selector)],
        evacuation.tag && ['Tag', evacuation.tag],
        ['Operation', el('code', id)]),
      findings('warn', evacuation.warnings),
      resultTable(evacuation),
    ];
  }

  return { title: 'Evacuation', tab: TAB, feeds: [feed], view };
}
