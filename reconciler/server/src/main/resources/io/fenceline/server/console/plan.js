// One plan's page: whether it is serving, the actions on it, its sites and its timeline.

import { attest, failover, forRemedy, rehearsal, standby } from './actions.js';
import { get, isName, planPath } from './api.js';
import { openDialog } from './dialog.js';
import { announce, el } from './dom.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, findings, heading, overviewLink, section } from './parts.js';
import { sites } from './sites.js';
import { timelineOf } from './timeline.js';
import { capital, duration, phrase, shortCommit } from './words.js';

// The status lists these in full under attention, and again in short as reasons why it cannot fail over.
const LISTED_TWICE = ['OWES_FENCE', 'MISWIRED', 'PREPARING', 'DRIFT'];
const FOLLOW_FROM_SITE_DOWN = ['DEVICE_SILENT', 'NOT_READY'];
const STAGES = { PREPARE: 'Prepare', RAISE: 'Raise shields', FENCE: 'Revoke and fence', UNFENCE: 'Grant and promote' };

export function planPage(app, name) {
  if (!isName(name)) {
    return { title: 'No such plan', tab: 'Plans', feeds: [], view: () => heading('That is not the name of a plan') };
  }
  const status = new Feed(() => get(planPath(name)), app.redraw);
  const timeline = timelineOf(name, app.redraw);
  let dialog = null;

  function whyDisabled() {
    if (app.user.role === 'viewer') return 'Your token is read-only. Dry runs and changes need an operator’s token.';
    return app.doubt ? 'Changes are disabled while this page is out of date.' : null;
  }

  function button(tag, text, action) {
    function onclick() {
      if (whyDisabled()) return;
      dialog = openDialog(action, { plan: () => status.value, whyDisabled, onAccepted });
    }
    return el(tag, { onclick, 'data-key': text, 'aria-disabled': String(whyDisabled() !== null) }, text);
  }

  function onAccepted() {
    status.refresh();
    timeline.feed.refresh();
  }

  function siteButtons(plan, siteName, site) {
    if (site.decommissioned || (plan.restart && !plan.operation)) return false;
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
    const mayUse = offer && (!offer.action.role || offer.action.role === app.user.role);
    return mayUse && button('button', offer.label, offer.action);
  }

  function view() {
    const plan = status.value;
    if (!plan) return el('div.title', el('div', heading(name), awaiting(status)));
    dialog?.redraw();
    const [tone, verdict] = headline(plan);
    announce(`${name}: ${verdict}`);
    const gaps = plan.cannot_fail_over.filter((gap) => !plan.attention.some((shown) => explains(shown, gap)));
    const records = plan.attention.filter(({ code }) => code === 'DECOMMISSIONED');
    const troubles = plan.attention.filter((finding) => !records.includes(finding) && finding.code !== 'CANNOT_FAIL_OVER');
    return [
      el('div.title',
        el('div', heading(name), el('p.muted', plan.description), marks(plan)),
        el('div.actions',
          button('button', 'Dry run…', rehearsal),
          button('button.primary', 'Fail over…', failover),
          whyDisabled() && el('p.muted', whyDisabled()))),
      callout(app.doubt ? 'unready' : tone, [app.doubt && 'Last known: ', verdict],
        plan.restart && restartProgress(plan.restart), plan.operation && progress(plan)),
      el('div.columns',
        section('Sites', sites(plan, (siteName, site) => siteButtons(plan, siteName, site))),
        el('div',
          troubles.length > 0 && section('Needs attention', el('div.card.padded', findings('warn', troubles, remedyButton))),
          records.length > 0 && section('Decommissioned', el('div.card.padded', findings('info', records))),
          gaps.length > 0 && !plan.operation && section('Why it cannot fail over', el('div.card.padded', findings('unready', gaps, remedyButton))),
          section('Timeline', timeline.view()))),
    ];
  }

  return { title: name, tab: 'Plans', feeds: [status, timeline.feed], view };
}

/** Whether a reason for not being able to fail over would only repeat a finding that is shown. */
function explains(shown, gap) {
  if (shown.code === 'NONE_IN_SYNC' && gap.code === 'NOT_IN_SYNC') return true;
  if (shown.site !== gap.site) return false;
  if (shown.code === 'SITE_DOWN' && FOLLOW_FROM_SITE_DOWN.includes(gap.code)) return true;
  return shown.code === gap.code && (shown.message === gap.message || LISTED_TWICE.includes(gap.code));
}

/** A tone, and a line that says where the workload is serving and whether the plan can fail over. */
function headline(plan) {
  const { answer, summary } = plan.serving;
  if (plan.state !== 'ACTIVE' || plan.operation) {
    const tones = { PENDING: 'info', RETIRED: 'plain', ACTIVE: 'busy', FENCING: 'busy' };
    return [tones[plan.state] ?? 'bad', `${summary}.`];
  }
  if (plan.restart && plan.fencing_health !== 'DEGRADED') return ['busy', `${summary}. A restart by ${plan.restart.who} is under way.`];
  const ability = plan.can_fail_over ? 'Ready to fail over.' : 'It cannot fail over now.';
  const blocked = plan.attention.some(({ code }) => code === 'COMMITS_BLOCKED');
  if (answer === 'NO' || answer === 'UNKNOWN' || blocked) return ['bad', `${summary}. ${ability}`];
  if (plan.fencing_health === 'DEGRADED') return ['warn', `${summary}. Fencing is degraded. ${ability}`];
  if (!plan.can_fail_over) return ['unready', `${summary}. ${ability}`];
  return [answer === 'YES' ? 'good' : 'info', `${summary}. ${ability}`];
}

function progress({ operation, self_fence: selfFence }) {
  // Only some switchovers prepare, so that stage is shown only while it runs.
  const shown = Object.keys(STAGES).filter((name) => name !== 'PREPARE' || name === operation.stage);
  const now = shown.indexOf(operation.stage);
  const stage = (text, index) =>
    el('li', { 'aria-current': index === now && 'step' },
      index < now ? badge('good', `${text}: done`) : index === now ? badge('busy', `${text}: now`) : badge('plain', text));
  return [
    el('ol.stages', shown.map((name) => STAGES[name]).map(stage)),
    selfFence?.remaining_seconds != null &&
      el('p', `In ${duration(selfFence.remaining_seconds)} the old primary will have fenced itself, and the failover can continue.`),
  ];
}

function restartProgress({ site, step, done, waiting, switch_to: switchTo }) {
  const doing = step === 'RESTART' ? 'restarting' : step.endsWith('SWITCHOVER') ? `switching over to ${switchTo}` : 'getting ready';
  return el('ol.stages',
    done.map((name) => el('li', badge('good', `${name}: restarted`))),
    el('li', { 'aria-current': 'step' }, badge('busy', `${site}: ${doing}`)),
    waiting.map((name) => el('li', badge('plain', name))));
}

/** A manual plan whose standbys report no lag is not known to replicate. */
function replication({ mode, lossless, in_sync: inSync, lag_bytes: lag }) {
  if (mode === 'manual' && !lossless && lag === null) return false;
  return [
    el('span.tag', `Replication: ${mode}`),
    lossless
      ? badge('good', `A failover would lose nothing${inSync.length > 0 ? ` (in sync: ${inSync.join(', ')})` : ''}`)
      : badge(mode === 'manual' ? 'info' : 'warn', 'A failover could lose the latest writes'),
  ];
}

function route([name, { points_at: site, held, problem }]) {
  if (problem) return badge('warn', `Route ${name} is failing`);
  if (held) return badge('busy', `Route ${name} is holding clients`);
  return site ? badge('good', `Route ${name} points at ${site}`) : badge('info', `Route ${name} is not pointed yet`);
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
    plan.state !== 'RETIRED' && replication(plan.replication),
    Object.entries(plan.routes).map(route),
    plan.held && badge('info', 'A change is held'),
    plan.orphaned && badge('warn', 'Deleted from Git'),
    plan.self_fence && (plan.self_fence.armed ? badge('good', 'Self-fence armed') : badge('info', 'Self-fence not armed')));
}
