// An admin's approvals: of a plan's held change, and of a whole commit. Each names the commit that
// was shown, so the node refuses it if Git has moved on.

import { get, planPath } from './api.js';
import { el } from './dom.js';
import { facts, findings } from './parts.js';
import { count, shortCommit } from './words.js';

export const approveChange = {
  role: 'admin',
  title: (plan) => `Approve the held change of ${plan}`,
  verb: () => 'Approve',
  async read(plan) {
    const change = await get(`${planPath(plan)}/held-change`);
    return { ...change, ...judge(change) };
  },
  details: ({ commit, held, changes }) => [
    held.length > 0 && [
      el('h3', 'Why it is held'),
      findings('warn', held.map((hold) => ({ ...hold, remedies: hold.remedies.filter(({ action }) => action !== 'APPROVE') }))),
    ],
    changes.length > 0 && [el('h3', 'What differs'), el('ul.card.changes', changes.map(difference))],
    commit && facts(['Commit', el('code', commit)]),
  ],
  outdated: ({ commit }, source) =>
    source.accepted !== commit && `Git has moved on: the accepted commit is no longer ${shortCommit(commit)}.`,
  call: (choices, reason, { commit }) => ['approve', { commit }],
};

function judge({ commit, held, changes, unapproved_fences: sites }) {
  if (held.length > 0) {
    const waits = held.some(({ code }) => code !== 'NEEDS_APPROVAL');
    return {
      allowed: true,
      effect: `This approves ${count(changes.length, 'difference')}, as of commit ${shortCommit(commit)}.` +
        (waits ? ' It may be refused, since the change also waits for something else.' : ''),
    };
  }
  return sites.length > 0
    ? { allowed: true, effect: `The fences of ${sites.join(', ')} are in force already. This lets a move in Git rely on them.` }
    : { allowed: false, effect: 'Nothing waits for approval.' };
}

function difference({ path, before, after }) {
  const side = (tag, label, value) =>
    el(tag, el('span.label', label), value == null ? el('span.muted', 'not set') : el('code', JSON.stringify(value)));
  return el('li', el('b', path), side('p.bad', 'In force', before), side('p.info', 'In Git', after));
}

export const approveCommit = ({ accepted, attempted: commit, errors }) => ({
  subject: { name: commit.slice(0, 7), path: 'source' },
  title: () => `Approve commit ${shortCommit(commit)}`,
  verb: () => 'Approve the commit',
  details: () => [
    el('h3', 'Why it waits'),
    el('ul.card.lines', errors.map((error) => el('li', error))),
    facts(['To see what it changes, in a clone', el('code', accepted ? `git diff ${accepted} ${commit}` : `git show ${commit}`)]),
  ],
  effect: 'Every plan then follows this commit. A dangerous change to a plan is still held for its own approval.',
  outdated: (result, source) =>
    (source.attempted !== commit || !source.awaiting_approval) && `Git has moved on: ${shortCommit(commit)} no longer waits.`,
  call: () => ['approve', { commit }],
});
