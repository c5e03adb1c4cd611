// The Git page: the accepted commit, and any commit or plan change that has not been applied.

import { get } from './api.js';
import { approveCommit } from './approvals.js';
import { dialogButton } from './dialog-button.js';
import { el } from './dom.js';
import { Feed } from './feed.js';
import { planTable } from './overview.js';
import { awaiting, callout, facts, heading, overviewLink, planLink, section } from './parts.js';
import { count, number } from './words.js';

const OUT_OF_STEP = { code: 'HELD,NEEDS_APPROVAL,ORPHANED,MOVE_REFUSED' };

const TROUBLES = {
  unreachable: ['The repository cannot be read.', 'The accepted commit stays in force, and failovers do not need Git.'],
  waiting: ['The newest commit waits for an admin.', 'Until it is approved, the accepted commit stays in force.'],
  refused: ['The newest commit is refused.', 'It changes nothing: the accepted commit stays in force.'],
};

export function gitTrouble(source) {
  if (!source.reachable) return 'unreachable';
  if (source.awaiting_approval) return 'waiting';
  return source.errors.length > 0 ? 'refused' : null;
}

export function gitPage(app) {
  const behind = new Feed(() => get('overview', OUT_OF_STEP), app.redraw, 2000);

  function approval(source) {
    if (app.user.role !== 'admin' || app.user.plans !== '*') return el('p.muted', 'Approving it needs an admin’s token for every plan.');
    return dialogButton(app, 'button', 'Review and approve…', { action: () => approveCommit(source), onAccepted: () => app.cluster.refresh() });
  }

  function view() {
    const cluster = app.cluster.value;
    if (!cluster) return [heading('Git'), awaiting(app.cluster)];
    const { source, retired_plans: retired } = cluster;
    const commit = (id) => (id ? el('code', id) : 'none');
    return [
      heading('Git'),
      verdict(source, behind.value, gitTrouble(source) === 'waiting' && approval(source)),
      el('div.card.padded', facts(
        ['Accepted commit', commit(source.accepted)],
        ['Newest commit read', commit(source.attempted)],
        source.approved_by && ['Approved by', source.approved_by])),
      source.errors.length > 0 && section('Why', el('ul.card.lines', source.errors.map((error) => el('li', error)))),
      section('Plans that differ from Git', behind.value ? differing(behind.value) : awaiting(behind)),
      retired.length > 0 && section('Retired, and still in Git', el('p.chips', retired.slice(0, 100).map(planLink),
        retired.length > 100 && `and ${number(retired.length - 100)} more`)),
    ];
  }

  return { title: 'Git', tab: 'Git', feeds: [behind], view };
}

/** It is green only once it is known that every plan follows the commit. */
function verdict(source, behind, approval) {
  const trouble = TROUBLES[gitTrouble(source)];
  if (trouble) {
    return callout('warn', trouble[0], el('p', trouble[1]), approval);
  }
  if (!source.accepted) return callout('info', 'No commit has been read yet.');
  if (behind?.matching > 0) {
    return callout('warn', `The newest commit is not fully in force: Git differs for ${count(behind.matching, 'plan')}.`,
      el('p', 'Open a plan below to see why. An admin can approve a held change there.'));
  }
  return callout(behind ? 'good' : 'info', 'The newest commit is accepted.');
}

function differing({ items, matching }) {
  if (matching === 0) return el('p.card.empty', 'No plan has a held change or a refused move, and none was deleted from Git.');
  return [
    planTable(items),
    matching > items.length && el('p', el('a', { href: overviewLink(OUT_OF_STEP) }, `All ${number(matching)}`)),
  ];
}
