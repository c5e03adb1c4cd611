// One plan's page: whether it is serving, the actions on it, its sites and its timeline.

import { attest, failover, forRemedy, pause, rehearsal, resume, standby } from './actions.js';
import { get, isName, planPath } from './api.js';
import { whyReadOnly } from './banners.js';
import { dialogButton } from './dialog-button.js';
import { announce, el } from './dom.js';
import { drillsOf } from './drills.js';
import { Feed } from './feed.js';
import { awaiting, badge, callout, findings, heading, overviewLink, section, stages } from './parts.js';
import { sites } from './sites.js';
import { timelineOf } from './timeline.js';
import { capital, duration, moment, phrase, shortCommit } from './words.js';

// The status lists these in full under attention, and again in short as reasons why it cannot fail over.
const LISTED_TWICE = ['OWES_FENCE', 'MISWIRED', 'PREPARING', 'DRIFT'];
const FOLLOW_FROM_SITE_DOWN = ['DEVICE_SILENT', 'NOT_READY'];
const SETBACK_LASTS_MILLIS = 86_400_000;
const STAGES = { PREPARE: 'Prepare', RAISE: 'Raise shields', FENCE: 'Revoke and fence', UNFENCE: 'Grant and promote' };

export function planPage(app, name) {
  if (!isName(name)) {
    return { title: 'No such plan', tab: 'Plans', feeds: [], view: () => heading('That is not the name of a plan') };
  }
  const status = new Feed(() => get(planPath(name)), app.redraw);
  const timeline = timelineOf(name, app);
  const drills = drillsOf(name, status, button, app.redraw);
  /** What the node warned of when it accepted the last command from this page. */
  let warnings = [];

  function button(tag, text, action) {
    return dialogButton(app, tag, text, { action: () => action, plan: () => status.value, onAccepted });
  }

  function onAccepted(answer) {
    warnings = answer.warnings ?? [];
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
    const failure = setback(plan, timeline.feed.value?.items ?? []);
    const [tone, verdict] = headline(plan, failure);
    announce(`${name}: ${verdict}`);
    const gaps = plan.cannot_fail_over.filter((gap) => !plan.attention.some((shown) => explains(shown, gap)));
    const records = plan.attention.filter(({ code }) => code === 'DECOMMISSIONED');
    const troubles = plan.attention.filter((finding) => !records.includes(finding) && finding.code !== 'CANNOT_FAIL_OVER');
    return [
      el('div.title',
        el('div', heading(name), el('p.muted', plan.description), marks(plan)),
        el('div.actions',
          plan.state !== 'RETIRED' && (plan.paused ? button('button', 'Resume…', resume) : button('button', 'Pause…', pause)),
          button('button', 'Dry run…', rehearsal),
          button('button.primary', 'Fail over…', failover),
          whyReadOnly(app) && el('p.muted', whyReadOnly(app)))),
      callout(app.doubt ? 'unready' : tone, [app.doubt && 'Last known: ', verdict],
        failure?.detail && el('p', failure.detail), plan.restart && restartProgress(plan.restart), plan.operation && progress(plan)),
      warnings.length > 0 && el('div.card.padded.pager', { role: 'alert' },
        el('div', el('b', 'When the failover began:'), findings('warn', warnings)),
        el('button', { onclick: () => { warnings = []; app.redraw(); } }, 'Dismiss')),
      el('div.columns',
        el('div',
          section('Sites', sites(plan, (siteName, site) => siteButtons(plan, siteName, site))),
          drills.view()),
        el('div',
          troubles.length > 0 && section('Needs attention', el('div.card.padded', findings('warn', troubles, remedyButton))),
          records.length > 0 && section('Decommissioned', el('div.card.padded', findings('info', records))),
          gaps.length > 0 && !plan.operation && section('Why it cannot fail over', el('div.card.padded', findings('unready', gaps, remedyButton))),
          section('Timeline', timeline.view()))),
    ];
  }

  return { title: name, tab: 'Plans', feeds: [status, timeline.feed, drills.feed], view };
}

/** Whether a reason for not being able to fail over would only repeat a finding that is shown. */
function explains(shown, gap) {
  if (shown.code === 'NONE_IN_SYNC' && gap.code === 'NOT_IN_SYNC') return true;
  if (shown.site !== gap.site) return false;
  if (shown.code === 'SITE_DOWN' && FOLLOW_FROM_SITE_DOWN.includes(gap.code)) return true;
  return shown.code === gap.code && (shown.message === gap.message || LISTED_TWICE.includes(gap.code));
}

/** What recently failed, although the plan is now at rest. Null if nothing did. */
function setback(plan, newestFirst) {
  if (plan.state !== 'ACTIVE' || plan.operation || plan.restart) return null;
  const failedLately = (entry) => entry?.event === 'FAILED' && Date.now() - Date.parse(entry.at) < SETBACK_LASTS_MILLIS;
  const told = (summary, { at, finding, message }) => ({ summary, detail: `${moment(at)}: ${finding?.message ?? message}` });
  const lastMove = newestFirst.find((entry) => entry.milestone?.kind === 'ACTIVE');
  if (failedLately(lastMove)) return told('The last move failed, and was turned back.', lastMove);
  if (plan.attention.some(({ code }) => code === 'MOVE_REFUSED')) return { summary: 'The move in Git did not happen.' };
  // This finds a switchover that failed before it changed anything.
  const lastEnd = newestFirst.find((entry) => ['COMPLETED', 'FAILED'].includes(entry.event) && !entry.drill);
  if (failedLately(lastEnd)) return told('The last operation failed.', lastEnd);
  return plan.drill.last?.passed === false ? { summary: 'The last drill failed.' } : null;
}

/** A tone, and a line that says where the workload is serving and whether the plan can fail over. */
function headline(plan, failure) {
  const { answer, summary } = plan.serving;
  if (plan.state !== 'ACTIVE' || plan.operation) {
    const tones = { PENDING: 'info', RETIRED: 'plain', ACTIVE: 'busy', FENCING: 'busy' };
    return [tones[plan.state] ?? 'bad', `${summary}.`];
  }
  if (plan.restart && plan.fencing_health !== 'DEGRADED') return ['busy', `${summary}. A restart by ${plan.restart.who} is under way.`];
  const readiness = plan.can_fail_over ? 'Ready to fail over.' : 'It cannot fail over now.';
  const ability = !failure ? readiness : plan.can_fail_over ? failure.summary : `${failure.summary} ${readiness}`;
  const blocked = plan.attention.some(({ code }) => code === 'COMMITS_BLOCKED');
  if (answer === 'NO' || answer === 'UNKNOWN' || blocked) return ['bad', `${summary}. ${ability}`];
  if (plan.fencing_health === 'DEGRADED') return ['warn', `${summary}. Fencing is degraded. ${ability}`];
  if (failure) return ['warn', `${summary}. ${ability}`];
  if (!plan.can_fail_over) return ['unready', `${summary}. ${ability}`];
  return [answer === 'YES' ? 'good' : 'info', `${summary}. ${ability}`];
}

function progress({ operation, self_fence: selfFence }) {
  // Only some switchovers prepare, so that stage is shown only while it runs.
  const shown = Object.keys(STAGES).filter((name) => name !== 'PREPARE' || name === operation.stage);
  return [
    stages(shown.map((name) => STAGES[name]), shown.indexOf(operation.stage)),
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
  const left = plan.pause_remaining_seconds;
  return el('p.chips',
    el('span.tag', phrase(plan.state)),
    el('span.tag', 'commit ', el('code', shortCommit(plan.commit))),
    Object.entries(plan.labels).map(([key, value]) =>
      el('a.tag', { href: overviewLink({ search: `${key}=${value}` }) }, `${key}=${value}`)),
    plan.enforcement !== 'enforce' && badge('info', `${capital(plan.enforcement)} only`),
    plan.paused && badge('info', left === null ? 'Paused' : `Paused for ${duration(left)} more`),
    plan.state !== 'RETIRED' && replication(plan.replication),
    Object.entries(plan.routes).map(route),
    plan.held && badge('warn', 'A change is held'),
    plan.orphaned && badge('warn', 'Deleted from Git'),
    plan.self_fence && (plan.self_fence.armed ? badge('good', 'Self-fence armed') : badge('info', 'Self-fence not armed')));
}
