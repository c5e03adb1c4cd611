// The actions that the dialog offers. Each has its default choices, the fields that change them,
// and the API requests for its dry run and for the real operation.

import { approveChange } from './approvals.js';
import { el } from './dom.js';

export const ATTESTATION =
  'An attestation is not a fence: if the site is running, it can accept writes that will be lost. ' +
  'Attest only what someone has seen, such as a power cut.';

// The API requires a reason with an attestation, but the dry run is sent before the operator has typed one.
export const attesting = (sites, reason) => (sites.length > 0 ? { sites, reason: reason || 'dry run' } : undefined);

export function option(type, name, checked, onchange, text, hint) {
  return el('label.option', { 'data-key': text },
    el('input', { type, name, checked, onchange }),
    el('span', text, hint && el('span.muted', ` ${hint}`)));
}

export const group = (legend, ...options) => el('fieldset', { 'data-key': legend }, el('legend', legend), options);

const remainingSites = (plan) => Object.keys(plan.sites).filter((site) => !plan.sites[site].decommissioned);

function failoverCall({ to, planned, attested, acceptLoss, acceptUnknown }, reason) {
  const consent = { accept_data_loss: acceptLoss, accept_unknown_loss: acceptUnknown, attest: attesting(attested, reason) };
  return ['failover', { to, planned, ...consent }];
}

export const failover = {
  title: (plan) => `Fail over ${plan}`,
  verb: ({ to }) => `Fail over to ${to}`,
  choices(plan) {
    const others = remainingSites(plan).filter((site) => site !== plan.owner);
    // An unplanned failover can lose data, so a mere notice about a serving primary must not select it.
    const serves = plan.serving.answer === 'YES' && plan.sites[plan.owner]?.contact === 'REPORTING';
    const ownerIsWell = plan.state === 'ACTIVE' && (serves || !plan.attention.some(({ site }) => site === plan.owner));
    return {
      to: plan.operation?.to ?? others.find((site) => plan.sites[site].standby_ready) ?? others[0] ?? plan.owner,
      planned: plan.operation ? plan.operation.kind === 'PLANNED' : ownerIsWell,
      attested: [],
      acceptLoss: false,
      acceptUnknown: false,
    };
  },
  fields(plan, { to, planned, attested, acceptLoss, acceptUnknown }, choose) {
    const names = remainingSites(plan);
    const flip = (site) => (attested.includes(site) ? attested.filter((other) => other !== site) : [...attested, site]);
    return [
      group('To', names.map((site) =>
        option('radio', 'to', site === to, () => choose({ to: site, attested: [] }), site, site === plan.owner && '(the primary)'))),
      group('How',
        option('radio', 'how', planned, () => choose({ planned: true, attested: [], acceptLoss: false, acceptUnknown: false }),
          'Planned', 'a switchover: loses no data and powers nothing off, or else goes back to the old primary'),
        option('radio', 'how', !planned, () => choose({ planned: false }),
          'Unplanned', 'fences the other sites, and powers them off if necessary')),
      !planned && group('Overrides that can lose data',
        names.filter((site) => site !== to).map((site) =>
          option('checkbox', 'attest', attested.includes(site), () => choose({ attested: flip(site) }), `Attest that ${site} is down`)),
        option('checkbox', 'unknown', acceptUnknown, () => choose({ acceptUnknown: !acceptUnknown }),
          'Accept unknown loss', `continue even if ${to} was last seen in sync too long ago`),
        option('checkbox', 'loss', acceptLoss, () => choose({ acceptLoss: !acceptLoss }),
          'Accept data loss', `continue even if ${to} is behind or not ready`)),
    ];
  },
  caution: ({ attested }) => attested.length > 0 && ATTESTATION,
  needsReason: ({ attested }) => attested.length > 0,
  dryRun: failoverCall,
  call: failoverCall,
};

/** A failover's dry run, with no button for the real failover. */
export const rehearsal = { ...failover, title: (plan) => `Dry run a failover of ${plan}`, call: null };

export const attest = (site, operation) => ({
  title: (plan) => `Attest that ${site} is down, for the failover of ${plan} to ${operation.to}`,
  verb: () => `Attest that ${site} is down`,
  caution: () => ATTESTATION,
  needsReason: () => true,
  dryRun: () => failoverCall({ to: operation.to, planned: false, attested: [site], acceptLoss: false }),
  call: () => [`sites/${encodeURIComponent(site)}/attest`, {}],
});

export function standby(site) {
  const call = ({ discard }) => [`sites/${encodeURIComponent(site)}/standby`, { discard_diverged: discard }];
  return {
    title: (plan) => `Return ${site} to standby for ${plan}`,
    verb: () => `Return ${site} to standby`,
    choices: () => ({ discard: false }),
    fields: (plan, { discard }, choose) =>
      group('Overrides that can lose data', option('checkbox', 'discard', discard, () => choose({ discard: !discard }),
        'Discard diverged writes', 'discards the writes that the primary does not have, and keeps a copy')),
    dryRun: call,
    call,
  };
}

const LENGTHS = [[900, '15 minutes'], [3600, '1 hour'], [14_400, '4 hours'], [86_400, '24 hours']];

const lengths = (legend, offered, seconds, choose) =>
  group(legend, offered.map(([length, text]) => option('radio', 'for', length === seconds, () => choose({ seconds: length }), text)));

/** It has no dry run, so `effect` says what it does. */
const relax = {
  role: 'admin',
  title: (plan) => `Let ${plan} write without its standbys`,
  verb: () => 'Relax',
  choices: () => ({ seconds: 3600 }),
  fields: (plan, { seconds }, choose) => lengths('For', LENGTHS, seconds, choose),
  effect: 'Commits stop waiting for a standby that is lost. Until one is in sync again, a failover could lose them.',
  needsReason: () => true,
  reasonLabel: 'Reason (required)',
  call: ({ seconds }) => ['relax', { seconds }],
};

const endRelax = {
  role: 'admin',
  title: (plan) => `Make the commits of ${plan} wait again`,
  verb: () => 'End the relax',
  effect: 'If too few standbys are in sync, commits will be blocked.',
  call: () => ['relax', { seconds: 0 }],
};

export const pause = {
  title: (plan) => `Pause the automation of ${plan}`,
  verb: () => 'Pause',
  choices: () => ({ seconds: 3600 }),
  fields: (plan, { seconds }, choose) => lengths('For', [...LENGTHS, [undefined, 'Until it is resumed']], seconds, choose),
  effect: 'Automatic failover, moves from Git and scheduled drills stop, and self-fencing is disarmed. ' +
    'If the primary fails, someone must fail it over.',
  partlyDone: ({ refusals }) =>
    refusals.some(({ code }) => code === 'STILL_ARMED') && 'Paused, but STILL ARMED: the primary can still fence itself.',
  call: ({ seconds }) => ['pause', { seconds }],
};

export const resume = {
  title: (plan) => `Resume the automation of ${plan}`,
  verb: () => 'Resume',
  effect: 'Whatever the plan turns on works again: automatic failover, self-fencing, moves from Git and scheduled drills. ' +
    'If the primary is down, an automatic failover may start.',
  call: () => ['resume', {}],
};

/** `harmless` actions leave production alone, so the plan's name need not be typed. */
export const drill = {
  harmless: true,
  title: (plan) => `Drill ${plan}`,
  verb: () => 'Start the drill',
  choices: (plan) => ({ site: plan.drill.sites.length === 1 ? plan.drill.sites[0] : undefined, seconds: undefined }),
  fields: (plan, { site, seconds }, choose) => [
    group('Standby',
      plan.drill.sites.length > 1 && option('radio', 'site', !site, () => choose({ site: undefined }), 'The next in turn'),
      plan.drill.sites.map((name) => option('radio', 'site', name === site, () => choose({ site: name }), name))),
    lengths('Keep the copy', [[undefined, 'No: remove it after the checks'], ...LENGTHS], seconds, choose),
  ],
  effect: 'It copies the standby on its own host, promotes the isolated copy and checks it. Nothing is fenced or moved.',
  call: ({ site, seconds }) => ['drill', { site, keep_seconds: seconds }],
};

export const cancelDrill = (kept) => ({
  harmless: true,
  title: (plan) => (kept ? `Remove the drill’s copy of ${plan}` : `Cancel the drill of ${plan}`),
  verb: () => (kept ? 'Remove the copy' : 'Cancel the drill'),
  effect: kept ? 'The copy is stopped and deleted. The drill’s result stands.' : 'The copy is stopped and deleted, and the drill has no result.',
  call: () => ['drill/cancel', {}],
});

/**
 * The button for a remedy of one of this plan's findings: its label, and the action that it opens
 * with the remedy's choices made. Null if the remedy needs the command line or is for another plan.
 */
export function forRemedy({ action, plan: name, site, attested }, plan) {
  if (name !== plan.plan) return null;
  const offer = (label, base, chosen) => ({ label, action: { ...base, choices: (now) => ({ ...base.choices?.(now), ...chosen }) } });
  const unplanned = { planned: false, ...(site && { to: site }) };
  switch (action) {
    case 'FAILOVER': return offer(site ? `Fail over to ${site}…` : 'Choose a site…', failover, unplanned);
    case 'PLANNED_FAILOVER': return offer('Choose a site…', failover, { planned: true, ...(site && { to: site }) });
    case 'DRY_RUN_FAILOVER': return offer('Choose a site…', rehearsal, unplanned);
    case 'ATTESTED_FAILOVER': return offer('Attest and fail over…', failover, { ...unplanned, attested: [attested] });
    case 'ACCEPT_DATA_LOSS': return offer('Accept data loss…', failover, { ...unplanned, acceptLoss: true });
    case 'ACCEPT_UNKNOWN_LOSS': return offer('Accept unknown loss…', failover, { ...unplanned, acceptUnknown: true });
    case 'ATTEST': return plan.operation && offer('Attest…', attest(site, plan.operation));
    case 'STANDBY': return site && offer('Return to standby…', standby(site));
    case 'DISCARD_DIVERGED': return offer('Discard diverged writes…', standby(site), { discard: true });
    case 'RELAX': return offer('Relax…', relax);
    case 'END_RELAX': return offer('End the relax…', endRelax);
    case 'PAUSE': return offer('Pause…', pause);
    case 'RESUME': return offer('Resume…', resume);
    case 'APPROVE': return offer('Review and approve…', approveChange);
    case 'DRILL': return plan.drill.sites.length > 0 && offer('Drill…', drill, site && { site });
    case 'CANCEL_DRILL': return offer('Cancel the drill…', cancelDrill(Boolean(plan.drill.running?.kept_until)));
    default: return null;
  }
}
