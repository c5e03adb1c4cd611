// Components that every page uses. Each state has a word and an icon, so that none depends on colour alone.

import { queryString } from './api.js';
import { drawing, el } from './dom.js';
import { capital } from './words.js';

const CIRCLE = 'M8 1.5a6.5 6.5 0 1 0 0 13a6.5 6.5 0 0 0 0-13z';
const SHIELD = 'M8 1.5l5.5 2v4c0 3.5-2.3 5.8-5.5 7c-3.2-1.2-5.5-3.5-5.5-7v-4z';
const SHAPES = {
  bad: 'M5.3 1.5h5.4l3.8 3.8v5.4l-3.8 3.8H5.3l-3.8-3.8V5.3zM5.8 5.8l4.4 4.4M10.2 5.8l-4.4 4.4',
  warn: 'M8 1.8l6.7 12H1.3zM8 6.3v3.2M8 11.6v.1',
  unready: 'M8 1l7 7l-7 7l-7-7zM5.5 8h5',
  info: `${CIRCLE}M8 7.5v3.5M8 5v.1`,
  good: `${CIRCLE}M5.2 8.2l2 2l3.6-4`,
  busy: `${CIRCLE}M8 4.5V8l2.4 1.5`,
  plain: 'M8 5a3 3 0 1 0 0 6a3 3 0 0 0 0-6z',
  locked: 'M3.5 7h9v7h-9zM5.3 7V4.7a2.7 2.7 0 0 1 5.4 0V7',
  key: 'M5 7.5a3.3 3.3 0 1 0 0 6.6a3.3 3.3 0 0 0 0-6.6zM7.4 8.4L14 2M11.6 4.4l2 2',
  shield: `${SHIELD}M5.6 7.8l1.8 1.8l3-3.4`,
  noShield: SHIELD,
};

export const icon = (shape) => drawing('icon', '0 0 16 16', SHAPES[shape]);

export const badge = (tone, text, shape = tone) => el(`span.badge.${tone}`, icon(shape), text);

export const GRADES = {
  DOWN: { tone: 'bad', name: 'Down or unknown', meaning: 'no site is known to be serving, or commits are blocked' },
  DEGRADED: { tone: 'warn', name: 'Fencing degraded', meaning: 'another site may be able to write' },
  UNREADY: { tone: 'unready', name: 'Cannot fail over', meaning: 'a failover would not work now' },
  NOTICE: { tone: 'info', name: 'Notice', meaning: 'can fail over, but has a notice' },
  READY: { tone: 'good', name: 'Ready', meaning: 'can fail over now' },
};

export const overviewLink = (filter) => `#/${queryString(filter)}`;

export const planLink = (plan) => el('a.name', { href: `#/plans/${encodeURIComponent(plan)}` }, plan);

export const heading = (...text) => el('h1', { tabindex: -1 }, text);

export const section = (title, ...children) =>
  el('section', { 'data-key': title, 'aria-label': title }, el('h2', title), children);

export const callout = (tone, title, ...children) =>
  el(`div.callout.${tone}`, icon(tone), el('div', el('strong', title), children));

export function table(columns, rows) {
  const head = el('tr', columns.map((name) => el('th', { scope: 'col' }, name)));
  return el('div.card.scrolls', el('table', el('thead', head), el('tbody', rows)));
}

/** Pairs of a term and its value; a pair that is false is left out. */
export const facts = (...pairs) =>
  el('dl.facts', pairs.filter(Boolean).map(([term, value]) => el('div', el('dt', term), el('dd', value))));

/**
 * A line for each remedy. Each command is an element of its own, so that copying one never brings
 * its alternative along. `buttonFor` may return a button that carries a remedy out.
 */
export const remedies = (list, buttonFor) =>
  list.map((remedy, index) =>
    el('p.remedy.muted', index === 0 ? 'Next: ' : !remedy.continues && 'Or: ',
      remedy.advice, remedy.command && el('code', remedy.command), buttonFor?.(remedy)));

export function findings(tone, list, buttonFor) {
  const item = (finding) =>
    el(`li.${tone}`, icon(tone), el('div', el('p', finding.message), remedies(finding.remedies, buttonFor)));
  return list.length > 0 && el('ul.findings', list.map(item));
}

/** Steps in a row, of which the one at index `now` is running. */
export const stages = (names, now) =>
  el('ol.stages', names.map((text, index) =>
    el('li', { 'aria-current': index === now && 'step' },
      index < now ? badge('good', `${text}: done`) : index === now ? badge('busy', `${text}: now`) : badge('plain', text))));

/** What to show until a feed has its first response. */
export const awaiting = (feed) =>
  feed.error ? callout('bad', capital(feed.error.message)) : el('p.muted', 'Loading…');
