// Every change goes through this dialog. It shows a dry run, has the operator type the plan's name,
// and then sends the same request, which the node refuses if the generation has changed since.
// An action that has no dry run states its effect instead.

import { planPath, post } from './api.js';
import { el, patch } from './dom.js';
import { callout, facts, findings } from './parts.js';
import { capital } from './words.js';

const DRY_RUN_LASTS_MILLIS = 120_000;

/** `page` provides the current `plan()`, `whyDisabled()`, which is null if changes are allowed, and `onAccepted()`. */
export function openDialog(action, page) {
  const name = page.plan().plan;
  const dialog = document.body.appendChild(el('dialog', { 'aria-labelledby': 'dialog-title' }));
  const typed = (id) => dialog.querySelector(`#${id}`)?.value.trim() ?? '';
  let choices = action.choices?.(page.plan()) ?? {};
  /** The newest dry run: the plan's state when it was sent, and later its `result` or `error`. */
  let trial;
  let sending = false;
  let failure = null;

  const ask = ([path, body], more) =>
    post(`${planPath(name)}/${path}`, { ...body, ...more, expected_generation: action.dryRun && trial.generation });

  async function tryOut() {
    const { generation, state, operation } = page.plan();
    const mine = (trial = { generation, state, operation: operation?.id, at: Date.now() });
    failure = null;
    // The typed name confirms only the dry run on the screen, so a new dry run clears it.
    const confirmation = dialog.querySelector('#confirmation');
    if (confirmation) confirmation.value = '';
    if (!action.dryRun) mine.result = { allowed: true };
    redraw();
    if (!action.dryRun) return;
    await ask(action.dryRun(choices), { dry_run: true }).then(
      (result) => (mine.result = result),
      (error) => (mine.error = error),
    );
    redraw();
  }

  function choose(change) {
    choices = { ...choices, ...change };
    tryOut();
  }

  function outdated() {
    const { generation, state, operation } = page.plan();
    if (sending || failure || !trial.result || !action.dryRun) return null;
    if (generation !== trial.generation || state !== trial.state || operation?.id !== trial.operation) {
      return `The plan has changed since this dry run: it is ${state.toLowerCase()} at generation ${generation}.`;
    }
    return Date.now() - trial.at > DRY_RUN_LASTS_MILLIS ? 'This dry run is more than two minutes old.' : null;
  }

  /** Why the real request cannot be sent yet, or null. */
  function obstacle() {
    if (sending) return 'Sending…';
    if (page.whyDisabled()) return page.whyDisabled();
    if (failure && !action.dryRun) return 'Close this, and check the plan.';
    if (failure || trial.error || outdated()) return 'Repeat the dry run first.';
    if (!trial.result) return 'Waiting for the dry run.';
    if (!trial.result.allowed) return 'It would be refused.';
    if (action.needsReason?.(choices) && !typed('reason')) return 'Give a reason.';
    return typed('confirmation') === name ? null : 'Type the plan’s name.';
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (!action.call || obstacle()) return;
    sending = true;
    redraw();
    try {
      await ask(action.call(choices, typed('reason')), { reason: typed('reason') || undefined });
      dialog.close();
      page.onAccepted();
    } catch (error) {
      failure = error;
    }
    sending = false;
    redraw();
  }

  function confirmation() {
    const field = (id, label, more) =>
      el('label', el('span', label), el('input', { id, type: 'text', autocomplete: 'off', oninput: redraw, ...more }));
    return el('div.confirm',
      field('reason', action.needsReason?.(choices) ? action.reasonLabel ?? 'Reason: who saw what (required)' : 'Reason, for the history', { maxlength: 500 }),
      field('confirmation', ['Type ', el('b', name), ' to confirm'], { disabled: !trial.result?.allowed, spellcheck: 'false', autocapitalize: 'off' }));
  }

  function redraw() {
    if (!dialog.isConnected) return;
    const caution = action.caution?.(choices);
    const stop = obstacle();
    patch(dialog, el('form', { onsubmit },
      el('h2', { id: 'dialog-title', tabindex: -1, autofocus: true }, action.title(name)),
      el('div.body',
        action.fields && el('fieldset.choices', { disabled: sending }, action.fields(page.plan(), choices, choose)),
        el('section', { 'aria-label': action.dryRun ? 'Dry run' : 'Effect', 'aria-live': 'polite', tabindex: 0 },
          caution && callout('warn', 'Be sure that the site is down.', el('p', caution)),
          action.dryRun ? forecast(trial) : callout('warn', action.effect))),
      el('footer',
        el('div', { role: 'alert' }, outdated() && callout('warn', outdated()), failure && failed(failure)),
        action.call && confirmation(),
        el('div.buttons',
          el('span.muted', { id: 'obstacle' }, action.call ? stop : 'A dry run changes nothing.'),
          action.dryRun && el('button', { type: 'button', disabled: sending, onclick: tryOut }, 'Repeat dry run'),
          el('button', { type: 'button', onclick: () => dialog.close() }, action.call && !sending && !failure ? 'Cancel' : 'Close'),
          action.call && el('button.danger', { 'aria-disabled': String(stop !== null), 'aria-describedby': 'obstacle' }, action.verb(choices))))));
  }

  dialog.addEventListener('close', () => dialog.remove());
  tryOut();
  dialog.showModal();
  return { redraw };
}

function forecast({ result, error, generation }) {
  if (error) return callout('bad', 'The dry run failed.', el('p', error.message));
  if (!result) return callout('busy', 'Reading the devices for a dry run…');
  const tone = !result.allowed ? 'bad' : result.blockers.length > 0 ? 'warn' : 'good';
  return [
    callout(tone, `Dry run at generation ${generation}: ${result.summary}.`),
    findings('bad', result.refusals),
    findings('warn', result.blockers),
    findings('info', result.warnings),
    facts(['Data at risk', result.data_at_risk], result.debts.length > 0 && ['Would owe a fence', result.debts.join(', ')]),
    el('ol.course', result.steps.map((step) => el('li', capital(step.text)))),
  ];
}

/** A 4xx response means that nothing changed. After any other error, the operation may have started. */
function failed(error) {
  if (error.status >= 400 && error.status < 500) {
    return callout('bad', 'Refused. Nothing was changed.', findings('bad', error.refusals) || el('p', error.message));
  }
  return callout('warn', 'The operation may have started. Check the timeline before you try again.', el('p', error.message));
}
