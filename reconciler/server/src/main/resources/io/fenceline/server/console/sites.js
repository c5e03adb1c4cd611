// Draws a plan: the lease at the top, with a line to each site's card of shields, fences and debt.

import { drawing, el } from './dom.js';
import { badge, icon, overviewLink } from './parts.js';
import { bytes, duration, moment, phrase } from './words.js';

// A fence is drawn as a switch in the path of writes.
const ENDS = 'M1 12h6M29 12h6M9 10a2 2 0 1 0 0 4a2 2 0 0 0 0-4zM27 10a2 2 0 1 0 0 4a2 2 0 0 0 0-4z';
const SWITCHES = {
  NOT_FENCED: `${ENDS}M11 12h14`,
  FENCED: `${ENDS}M10.8 11L24 3`,
  UNKNOWN: `${ENDS}M15.3 7.5a2.8 2.8 0 1 1 4.2 2.4c-1 .6-1.5 1.1-1.5 2.4M18 15.6v.1`,
};
const READINGS = {
  fence: { FENCED: 'Fenced', NOT_FENCED: 'Not fenced', UNKNOWN: 'Unknown' },
  shield: { FENCED: 'Shield up', NOT_FENCED: 'Shield down', UNKNOWN: 'Shield unknown' },
  probe: { FENCED: 'Not serving', NOT_FENCED: 'Serving', UNKNOWN: 'Unknown' },
};
// A working primary reads "not fenced" and a working standby "fenced", which both look like faults.
// So the fences of those two sites are described in these words.
const PLAIN_READINGS = {
  workload: { FENCED: 'Passive', NOT_FENCED: 'Active' },
  power: { FENCED: 'Off', NOT_FENCED: 'On' },
  network: { FENCED: 'Disconnected', NOT_FENCED: 'Connected' },
  storage: { FENCED: 'Disconnected', NOT_FENCED: 'Connected' },
};

// What a site is called while its node is silent.
const CONTACTS = {
  LOST: ['bad', 'lost'], CHECKING: ['bad', 'silent'], SILENT: ['bad', 'silent'], WORKLOAD_ANSWERS: ['warn', 'node silent'],
};

export function sites(plan, buttonsOf) {
  const holder = ['ACTIVE', 'PROMOTING'].includes(plan.state) ? plan.owner : null;
  const frozen = plan.state === 'FROZEN';
  const [tone, trouble] = holder ? holderState(plan, holder) : ['bad'];
  const wire = (name) => name === holder
    ? badge(tone, trouble ? `holder: ${trouble}` : 'may write', 'key')
    : badge('plain', frozen ? 'unknown' : 'no lease', 'unready');
  return el('div.card.diagram', { 'data-sites': Object.keys(plan.sites).length },
    el(`p.lease.${tone}`, icon('key'),
      el('b', frozen ? 'Lease unknown' : `Lease held by ${holder ?? 'nobody'}`), `generation ${plan.generation}`),
    el('div.sites', Object.entries(plan.sites).map(([name, site]) =>
      el(name === holder ? `div.branch.holds.${tone}` : 'div.branch', { 'data-key': name },
        el('p.wire', wire(name)),
        card(plan, name, site, buttonsOf(name, site))))));
}

/** The holder of the lease is green only while nothing says that it is down. */
function holderState({ sites: all, serving, state }, holder) {
  const doubt = state === 'ACTIVE' && { NO: 'not serving', UNKNOWN: 'state unknown' }[serving.answer];
  return CONTACTS[all[holder].contact] ?? (doubt ? ['bad', doubt] : ['good']);
}

function card(plan, name, site, buttons) {
  const working = isWorkingPrimary(plan, name) || isWorkingStandby(plan, site) || isUnreadyStandby(plan, site);
  const targets = Object.entries(site.targets).map(([key, target]) =>
    ({ ...target, name: key, label: label(target, working), detail: detail(plan, name, target) }));
  const having = (...roles) => targets.filter((target) => roles.includes(target.role));
  const fences = having('fence').sort((one, other) => other.required - one.required || one.level - other.level);
  return el('article.site', { 'aria-label': `Site ${name}` },
    el('header',
      el('div', el('h3', name), part(plan, name, site)),
      el('p.muted', summary(name, site, working))),
    site.owes_fence && !site.decommissioned && el('p.debt.warn', icon('warn'),
      el('span', el('b', 'Owes a fence'), site.owes_since && ` since ${moment(site.owes_since)}`)),
    site.decommissioned
      ? el('p.debt.plain', icon('plain'), el('span', 'It will never return. Its fences are still tried, and its networks stay shielded.'))
      : el('ul', having('shield').map(shield), fences.map(fence), having('deadman', 'probe').map(watcher)),
    buttons && el('footer', buttons));
}

function isWorkingPrimary({ serving, owner, state }, name) {
  return name === owner && state === 'ACTIVE' && ['YES', 'NOT_CHECKED'].includes(serving.answer);
}

function isWorkingStandby(plan, site) {
  return site.standby_ready && hasPassiveWorkloads(plan, site);
}

function isUnreadyStandby(plan, site) {
  return Boolean(site.not_ready_cause) && !site.may_be_active && !site.decommissioned && hasPassiveWorkloads(plan, site);
}

function hasPassiveWorkloads(plan, site) {
  const workloads = Object.values(site.targets).filter(({ role, layer, required }) => role === 'fence' && layer === 'workload' && required);
  return plan.state !== 'FROZEN' && workloads.every(({ state }) => state === 'FENCED');
}

function part(plan, name, site) {
  const [tone, trouble] = CONTACTS[site.contact] ?? [];
  if (trouble && name === plan.owner && plan.state === 'ACTIVE') return badge(tone, `Primary, ${trouble}`);
  if (name === plan.restart?.site && !plan.restart.step.endsWith('SWITCHOVER')) return badge('busy', 'Restarting');
  if (isWorkingPrimary(plan, name)) return badge('good', 'Primary', 'key');
  if (name === plan.owner && plan.state !== 'FROZEN') {
    if (plan.state === 'PROMOTING') return badge('busy', 'Being promoted');
    return badge('bad', plan.serving.answer === 'NO' ? 'Primary, stopped' : 'Primary, state unknown');
  }
  if (site.decommissioned) return badge('plain', 'Decommissioned');
  if (name === plan.operation?.to) return badge('busy', 'Taking over');
  if (plan.operation?.attested.includes(name)) return badge('warn', 'Attested down');
  if (site.standby_progress) {
    const { activity, done_bytes: done, total_bytes: total } = site.standby_progress;
    return badge('busy', `Returning: ${activity}${total ? `, ${Math.floor(100 * done / total)}%` : ''}`);
  }
  if (site.standby_step) return badge('busy', `Returning: ${site.standby_step.toLowerCase()}`);
  if (site.contact === 'LOST') return badge('bad', 'Down');
  if (site.preparing) return badge('info', 'Being prepared');
  if (site.may_be_active) return badge('warn', 'May be active');
  if (isUnreadyStandby(plan, site)) return badge('unready', 'Standby, not ready');
  return isWorkingStandby(plan, site) ? badge('info', 'Standby, ready', 'good') : badge('unready', 'Not a ready standby');
}

function summary(name, site, working) {
  const verdict = site.verdict === 'UNKNOWN' ? 'Not known to be fenced' : reading('fence', site.verdict, site.durable);
  const place = [site.zone !== name && `zone ${site.zone}`, site.priority !== 1 && `priority ${site.priority}`, `node ${site.node}`];
  return [working ? site.not_ready_cause : verdict, site.lag_bytes !== null && `${bytes(site.lag_bytes)} behind`, ...place].filter(Boolean).join(' · ');
}

function label({ role, layer, state, durable }, working) {
  return (working && role === 'fence' && PLAIN_READINGS[layer]?.[state]) || reading(role, state, durable);
}

/** The device's own words, unless they only repeat its state or a finding on the page has them. */
function detail(plan, name, target) {
  if (target.role === 'deadman') return target.detail;
  if (target.refuses?.length > 0) return `Refuses ${target.refuses.join(', ')}`;
  const repeats = target.state === 'UNKNOWN'
    ? plan.attention.some(({ site, code, message }) => site === name && (code === 'SITE_DOWN' || message.includes(target.detail)))
    : target.detail.endsWith(target.state);
  return repeats ? '' : target.detail;
}

function reading(role, state, durable) {
  const lasting = role === 'fence' && state === 'FENCED' ? (durable ? ', durably' : ', not durably') : '';
  return (READINGS[role]?.[state] ?? phrase(state)) + lasting;
}

function shield(target) {
  const tag = { FENCED: 'li.shield.up.info', NOT_FENCED: 'li.shield.plain', UNKNOWN: 'li.shield.warn' }[target.state];
  return line(tag, icon(target.state === 'FENCED' ? 'shield' : 'noShield'), target, []);
}

function fence(target) {
  const tone = { FENCED: 'info', NOT_FENCED: 'plain', UNKNOWN: 'warn' }[target.state];
  return line(`li.${tone}`, drawing('switch', '0 0 36 18', SWITCHES[target.state]), target,
    [target.required ? `level ${target.level}` : 'optional', target.layer]);
}

function watcher(target) {
  const isProbe = target.role === 'probe';
  return line(isProbe && target.state === 'UNKNOWN' ? 'li.warn' : 'li.plain', icon(isProbe ? 'plain' : 'busy'), target,
    [isProbe ? 'probe' : 'dead-man switch']);
}

function line(tag, picture, target, kinds) {
  const device = target.shared_device;
  return el(tag, { 'data-key': target.name }, picture,
    el('div',
      el('p.target', el('b', target.name),
        target.role !== 'deadman' && el('span.label', target.label)),
      el('p.muted', [...kinds, target.driver].join(' · '),
        device && [' · shared: ', el('a', { href: overviewLink({ device }) }, device)]),
      target.detail && el('p.detail', target.detail),
      target.role !== 'deadman' && age(target.age)));
}

const span = (seconds) => (seconds < 120 ? `${seconds} s` : duration(seconds));

/** An unchanged reading is not stored, so only the bounds of its age are known. */
function age({ interval_seconds: interval, at_most_seconds: atMost, at_least_seconds: atLeast }) {
  if (atLeast !== null) return el('p.age.stale', `No reading for ${duration(atLeast)}`);
  if (atMost === null) return el('p.age.muted', 'Not being read now');
  return el('p.age.muted', `Read every ${span(interval)}, at most ${span(Math.ceil(atMost))} old`);
}
