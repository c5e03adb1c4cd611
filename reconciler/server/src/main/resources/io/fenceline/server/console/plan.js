// One plan: where it stands, what can be done about it, its sites and its timeline.

import { attest, failover, forRemedy, rehearsal, standby } from './actions.js';
import { get, isName, planPath } from './api.js';
import { openDialog } from './dialog.js';
import { announce, el } from './dom.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, findings, heading, overviewLink, section } from './parts.js';
import { sites } from './sites.js';
import { timelineOf } from './timeline.js';
import { capital, duration, phrase, shortCommit } from './words.js';

const OWNER_IS_GONE = ['OWNER_DOWN', 'OWNER_STOPPED', 'NEEDS_ATTESTATION'];
const STAGES = { RAISE: 'Raise shields', FENCE: 'Revoke and fence', UNFENCE: 'Grant and promote' };

export function planPage(app, name) {
  if (!isName(name)) {
    return { title: 'No such plan', tab: 'Plans', feeds: [], view: () => heading('That is not the name of a plan') };
  }
  const status = new Feed(() => get(planPath(name)), app.redraw);
  const timeline = timelineOf(name, app.redraw);
  let dialog = null;

  function hindrance() {
    if (app.user.role === 'viewer') return 'A viewer can only look. Dry runs and changes need an operator’s token.';
    return app.doubt ? 'Nothing can be changed from a view that is not live.' : null;
  }

  function button(tag, text, action) {
    function onclick() {
      if (hindrance()) return;
      dialog = openDialog(action, { plan: () => status.value, hindrance, onAccepted });
    }
    return el(tag, { onclick, 'data-key': text, 'aria-disabled': String(hindrance() !== null) }, text);
  }

  function onAccepted() {
    status.refresh();
    timeline.feed.refresh();
  }

  function siteButtons(plan, siteName, site) {
    if (site.decommissioned) return false;
    if (plan.operation) {
      const awaited = plan.operation.kind !== 'ADOPTION' && plan.operation.to !== siteName &&
        !plan.operation.attested.includes(siteName) && site.may_be_active && site.verdict !== 'FENCED';
      return awaited && button('button', `Attest that ${siteName} is down…`, attest(siteName, plan.operation));
    }
    const cutOff = Object.values(site.targets).some(({ role, layer, state }) =>
      role === 'fence' && layer === 'power' && state === 'FENCED');
    const returnable = plan.state === 'ACTIVE' && plan.owner !== siteName && !site.standby_step &&
      (!site.standby_ready || site.owes_fence || cutOff);
    return returnable && button('button', `Return ${siteName} to standby…`, standby(siteName));
  }

  function remedyButton(remedy) {
    const offer = forRemedy(remedy, status.value);
    return offer && button('button', offer.label, offer.action);
  }

  function view() {
    const plan = status.value;
    if (!plan) return el('div.title', el('div', heading(name), awaiting(status)));
    dialog?.redraw();
    const [tone, verdict] = standing(plan);
    announce(`${name}: ${verdict}`);
    const gaps = plan.cannot_fail_over.filter((gap) => !plan.attention.some((seen) => seen.message === gap.message));
    const records = plan.attention.filter(({ code }) => code === 'DECOMMISSIONED');
    const troubles = plan.attention.filter((finding) => !records.includes(finding));
    return [
      el('div.title',
        el('div', heading(name), el('p.muted', plan.description), marks(plan)),
        el('div.actions',
          button('button', 'Dry run…', rehearsal),
          button('button.primary', 'Fail over…', failover),
          hindrance() && el('p.muted', hindrance()))),
      callout(app.doubt ? 'unready' : tone, [app.doubt && 'Last known: ', verdict], plan.operation && progress(plan)),
      el('div.columns',
        section('Sites', sites(plan, (siteName, site) => siteButtons(plan, siteName, site))),
        el('div',
          troubles.length > 0 && section('Needs attention', el('div.card.padded', findings('warn', troubles, remedyButton))),
          records.length > 0 && section('Decommissioned', el('div.card.padded', findings('info', records))),
          gaps.length > 0 && !plan.operation && section('Why it could not fail over', el('div.card.padded', findings('unready', gaps, remedyButton))),
          section('Timeline', timeline.view()))),
    ];
  }

  return { title: name, tab: 'Plans', feeds: [status, timeline.feed], view };
}

/** A tone, and a sentence that says who serves and whether the plan could fail over. */
function standing(plan) {
  const to = plan.operation?.to;
  const sentence = {
    PENDING: ['info', 'Not adopted yet. Nothing is fenced until it is.'],
    FENCING: ['busy', `No site holds the lease. ${to} takes over once the others are fenced.`],
    BLOCKED: ['bad', `Blocked. No site holds the lease, and ${to} cannot be promoted yet.`],
    PROMOTING: ['busy', `${plan.owner} has been granted the plan, and is being promoted.`],
    STOPPED: ['bad', `Stopped. The owner, ${plan.owner}, is fenced, so nothing is serving.`],
    FROZEN: ['bad', 'Frozen. The store cannot be trusted to know the owner.'],
    RETIRED: ['plain', 'Retired. Nothing is checked or enforced.'],
  }[plan.state];
  if (sentence) return sentence;
  if (to) return ['busy', `${plan.owner} is the owner. A failover to ${to} has begun.`];
  const ability = plan.can_fail_over ? 'Ready to fail over.' : 'It could not fail over now.';
  if (plan.attention.some(({ code }) => OWNER_IS_GONE.includes(code))) {
    return ['bad', `${plan.owner} is the owner, and may not be serving. ${ability}`];
  }
  if (plan.fencing_health === 'DEGRADED') return ['warn', `${plan.owner} is the owner. Fencing is degraded. ${ability}`];
  return [plan.can_fail_over ? 'good' : 'unready', `${plan.owner} is the owner. ${ability}`];
}

function progress({ operation, self_fence: selfFence }) {
  const now = Object.keys(STAGES).indexOf(operation.stage);
  const stage = (text, index) =>
    el('li', { 'aria-current': index === now && 'step' },
      index < now ? badge('good', `${text}: done`) : index === now ? badge('busy', `${text}: now`) : badge('plain', text));
  return [
    el('ol.stages', Object.values(STAGES).map(stage)),
    selfFence?.remaining_seconds != null &&
      el('p', `The old owner’s self-fence stands in for proof in ${duration(selfFence.remaining_seconds)}.`),
  ];
}

function marks(plan) {
  const pause = plan.pause_remaining_seconds;
  return el('p.chips',
    el('span.tag', phrase(plan.state)),
    el('span.tag', 'commit ', el('code', shortCommit(plan.commit))),
    Object.entries(plan.labels).map(([key, value]) =>
      el('a.tag', { href: overviewLink({ search: `${key}=${value}` }) }, `${key}=${value}`)),
    plan.enforcement !== 'enforce' && badge('info', `${capital(plan.enforcement)} only`),
    plan.paused && badge('info', pause === null ? 'Paused' : `Paused for ${duration(pause)} more`),
    plan.held && badge('info', 'A change is held'),
    plan.orphaned && badge('warn', 'Gone from Git'),
    plan.self_fence && (plan.self_fence.armed ? badge('good', 'Self-fence armed') : badge('info', 'Self-fence not armed')));
}
