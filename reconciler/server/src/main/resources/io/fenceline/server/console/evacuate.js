// The dialog's actions that begin an evacuation and cancel one.

import { ATTESTATION, attesting, group, option } from './actions.js';
import { post } from './api.js';
import { el } from './dom.js';
import { evacuationLink, isOpen, isTroubled, readEvacuation, resultTable, tally, waves } from './evacuation-parts.js';
import { findings } from './parts.js';
import { siteButton } from './dialog-button.js';

const POLL_MILLIS = 500;

export const evacuateButton = (app, from, chosen, text = `Evacuate ${from}…`, tag = 'button.danger') =>
  siteButton(app, tag, text, {
    site: from,
    action: () => evacuate(from, app.summary.value, chosen),
    whyNot: !app.summary.value ? 'Loading…' : app.user.plans !== '*' && 'An evacuation needs a token for all plans.',
    onAccepted({ operation }) {
      app.evacuations.refresh();
      location.hash = evacuationLink(operation);
    },
  });

export const cancelButton = (app, { operation, from }, onAccepted) =>
  siteButton(app, 'button', 'Cancel the evacuation…', {
    site: from,
    onAccepted,
    action: () => ({
      title: () => `Cancel the evacuation of ${from}`,
      verb: () => 'Start no more failovers',
      cancels: true,
      effect: 'Plans that have not begun stay where they are. Failovers that have begun go on, and nothing moves back.',
      call: () => `evacuations/${encodeURIComponent(operation)}/cancel`,
      ask: post,
    }),
  });

/** Those that can be reached come first, and then those that the most plans have. A zone comes before its sites. */
function destinations({ sites, zones, incidents }, from, wanted) {
  const members = (name) => zones[name]?.filter((site) => site !== from) ?? [name];
  const isOut = (name) => members(name).every((site) => incidents.some((incident) => incident.sites.includes(site)));
  const plans = (name) => members(name).reduce((sum, site) => sum + sites[site], 0);
  // A name that is both a site's and a zone's can be evacuated to another site of that zone.
  const leaves = (name) => name !== from && (from in sites || !zones[from]?.includes(name));
  const others = Object.keys({ ...zones, ...sites }).filter(leaves)
    .sort((one, other) => isOut(one) - isOut(other) || plans(other) - plans(one));
  return [...new Set([wanted, ...others])].filter(Boolean).map((name) => ({ name, note: isOut(name) ? '(out of reach)' : zones[name] && `(the best of ${members(name).join(', ')})` }));
}

function evacuate(from, summary, chosen) {
  const others = destinations(summary, from, chosen.to);
  // In an attestation, a name that is both a site's and a zone's means only the site.
  const attested = (from in summary.sites && summary.incidents.find(({ site }) => site === from)?.sites) || [from];
  const call = ({ to, planned, selector, attest, acceptLoss, acceptUnknown }, reason) => ({
    from, to, planned, selector: selector || undefined, accept_data_loss: acceptLoss, accept_unknown_loss: acceptUnknown,
    attest: attesting(attest ? attested : [], reason),
  });
  const safe = { attest: false, acceptLoss: false, acceptUnknown: false };
  return {
    title: () => `Evacuate ${from}`,
    verb: ({ to }) => `Evacuate ${from} to ${to}`,
    choices: () => ({ to: others[0]?.name, selector: '', ...safe, ...chosen }),
    fields: (site, { to, planned, selector, attest, acceptLoss, acceptUnknown }, choose) => [
      group('To', others.map(({ name, note }) => option('radio', 'to', name === to, () => choose({ to: name }), name, note))),
      group('How',
        option('radio', 'how', planned, () => choose({ planned: true, ...safe }), 'Planned', `loses no data, and needs ${from} to be up`),
        option('radio', 'how', !planned, () => choose({ planned: false }), 'Unplanned', `fences ${from}`)),
      !planned && group('Overrides that can lose data',
        option('checkbox', 'attest', attest, () => choose({ attest: !attest }), `Attest that ${from} is down`, 'once, for every plan'),
        option('checkbox', 'unknown', acceptUnknown, () => choose({ acceptUnknown: !acceptUnknown }),
          'Accept unknown loss', `even if ${to} was last seen in sync too long ago`),
        option('checkbox', 'loss', acceptLoss, () => choose({ acceptLoss: !acceptLoss }), 'Accept data loss', `even if ${to} is behind or not ready`)),
      group('Only labels', el('input.selector', {
        type: 'text', value: chosen.selector, maxlength: 1000, placeholder: 'Such as tier=gold; empty for all', 'aria-label': 'Only labels',
        autocapitalize: 'off', spellcheck: 'false',
        onchange: ({ target }) => target.value.trim() !== selector && choose({ selector: target.value.trim() }),
      })),
    ],
    caution: ({ attest }) => attest && ATTESTATION,
    needsReason: ({ attest }) => attest,
    dryRun: call,
    call,
    async ask(body, more) {
      const answer = await post('evacuations', { ...body, ...more });
      return more.dry_run ? verdict(await ended(answer), body, summary.zones[from] ?? [from]) : answer;
    },
    forecastLink: 'See the order',
    forecast: ({ evacuation, blockers, warnings }) => [
      findings('warn', blockers),
      findings('info', warnings),
      el('p.muted', `Plans move in this order, ${evacuation.parallel} at a time. A plan waits for those that it depends on.`),
      waves(evacuation),
      resultTable(evacuation),
    ],
  };
}

/** A slow dry run is answered with its id alone. */
async function ended(answer) {
  let evacuation = answer.state ? answer : await readEvacuation(answer.operation);
  while (isOpen(evacuation)) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
    evacuation = await readEvacuation(answer.operation, evacuation);
  }
  return evacuation;
}

/** In the form of one plan's dry run. Each kind of trouble is told once, for the first plan that has it. */
function verdict(evacuation, { attest }, sites) {
  const { counts, from } = evacuation;
  const troubled = evacuation.plans.filter(isTroubled);
  const causes = Map.groupBy(troubled.filter((row) => row.findings.length > 0), (row) => row.findings[0].code);
  const blockers = [...causes.values()].map(([{ plan, findings: [first] }, ...more]) =>
    ({ message: `${plan}${more.length > 0 ? ` and ${more.length} more` : ''}: ${first.message}`, remedies: [] }));
  const lastWave = evacuation.plans.at(-1)?.wave;
  const needsAttesting = !attest && troubled.some((row) => row.findings.some(({ code, site }) => code === 'SITE_DOWN' && sites.includes(site)));
  return {
    evacuation,
    allowed: ['COMPLETED', 'INCOMPLETE'].includes(evacuation.state) && (counts.READY > 0 || counts.BLOCKED > 0),
    summary: tally(evacuation) + (lastWave > 1 && troubled.length === 0 ? `, in ${lastWave} waves` : '') + (needsAttesting ? `. No fence can prove that ${from} is down. If you know that it is, attest it` : ''),
    refusals: [],
    blockers,
    warnings: evacuation.warnings,
  };
}
