// What every page begins with: each site or zone that cannot be reached, with one next step, and the
// evacuations that are under way.

import { el } from './dom.js';
import { evacuateButton } from './evacuate.js';
import { evacuationLink, evacuationTitle, isOpen, progressBar, realEvacuations, standbyLink, tally } from './evacuation-parts.js';
import { icon, overviewLink } from './parts.js';
import { capital, count, duration, number } from './words.js';

const MAX_INCIDENTS = 3;
const MAX_NODES = 3;

export function incidents(app) {
  const all = app.summary.value?.incidents ?? [];
  const open = realEvacuations(app).filter(isOpen);
  const shown = all.slice(0, MAX_INCIDENTS);
  const rest = all.slice(MAX_INCIDENTS);
  return [
    shown.map((incident) => notice(incident.site, describe(app, incident, open.find(({ from }) => from === incident.site)))),
    rest.length > 0 && notice('more', { tone: 'warn', title: `Also out of reach: ${rest.map(({ site }) => site).join(', ')}.` }),
    open.filter(({ from }) => !shown.some(({ site }) => site === from)).map((evacuation) =>
      notice(evacuation.operation, { tone: 'info', title: `${evacuationTitle(evacuation)}, by ${evacuation.who}.`, ...following(evacuation) })),
  ];
}

/** What the tab's title begins with. */
export function incidentMark(app) {
  const lost = app.summary.value?.incidents.find(({ kind, stranded }) => kind === 'LOST' && stranded > 0);
  return lost ? `${lost.site} is lost · ` : '';
}

/** Only the title is an alert, or a screen reader would repeat it as the silence counts up. */
function notice(key, { tone, title, detail, step }) {
  return el(`div.incident.${tone}`, { 'data-key': key }, icon(tone),
    el('div', el('strong', { role: 'alert' }, title), detail && el('p', detail)),
    step && el('div.next', step));
}

function describe(app, incident, evacuation) {
  const told = account(app, incident);
  return evacuation ? { ...told, ...following(evacuation) } : told;
}

function following(evacuation) {
  const here = location.hash === evacuationLink(evacuation.operation);
  const state = evacuation.state === 'BLOCKED' ? 'is blocked' : 'is running';
  return {
    detail: [`The evacuation to ${evacuation.to} ${state}: ${tally(evacuation)}.`, !here && progressBar(evacuation)],
    step: !here && el('a.button', { href: evacuationLink(evacuation.operation) }, 'Follow the evacuation'),
  };
}

function account(app, { kind, site, sites, stranded, affected, plans, nodes }) {
  const silence = silenceOf(app.cluster.value, nodes);
  const list = el('a.button', { href: overviewLink({ unreachable: site }) }, 'See the plans');
  if (kind === 'NODE_DOWN') {
    return {
      tone: 'warn',
      title: `A node at ${site} is silent, but ${site} still answers.`,
      detail: `${silence}Restart the node. Until then, Fenceline cannot manage ${site} for ${count(affected, 'plan')}.`,
      step: el('a.button', { href: '#/nodes' }, 'See the nodes'),
    };
  }
  if (stranded === 0) {
    const href = standbyLink(app.summary.value, site);
    return {
      tone: 'warn',
      title: `${site} is ${kind === 'LOST' ? 'down' : 'out of reach'}. No primary is affected.`,
      detail: `When it is back, return it to standby. Until then, ${count(affected, 'plan')} cannot fail over to it.`,
      step: location.hash !== href && el('a.button', { href }, 'Return to standby…'),
    };
  }
  const primaries = `${count(stranded, 'plan')} ${stranded === 1 ? 'has its' : 'have their'} primary there`;
  switch (kind) {
    case 'LOST':
      return {
        tone: 'bad',
        title: `${site} is lost. ${primaries}.`,
        detail: `${silence}${sites.length > 1 ? 'The primaries there do' : 'The site does'} not answer from outside either.`,
        step: evacuateButton(app, site, { planned: false }),
      };
    case 'PARTLY_LOST':
      return {
        tone: 'bad',
        title: `${number(affected)} of ${count(plans, 'plan')} cannot reach ${site}.`,
        detail: `${silence}The rest of the site still answers. Fail over only the plans that are down.`,
        step: list,
      };
    case 'CHECKING':
      return { tone: 'bad', title: `${site} has fallen silent. ${primaries}.`, detail: `${silence}Checking whether the site still answers…`, step: list };
    default:
      return {
        tone: 'bad',
        title: `${site} may be lost. ${primaries}.`,
        detail: `${silence}No probe can tell whether its databases run. Try one yourself, and evacuate only if it does not answer.`,
        step: evacuateButton(app, site, { planned: false }),
      };
  }
}

function silenceOf(cluster, names) {
  const silent = cluster?.nodes.filter((node) => names.includes(node.name) && !node.live) ?? [];
  if (silent.length === 0) return '';
  const who = silent.length > MAX_NODES
    ? count(silent.length, 'node')
    : `${silent.length === 1 ? 'node' : 'nodes'} ${silent.map(({ name }) => name).join(', ')}`;
  const seconds = Math.min(...silent.map((node) => node.silence_seconds));
  return `${capital(who)} ${silent.length === 1 ? 'has' : 'have'} sent no heartbeat for ${duration(seconds)}. `;
}
