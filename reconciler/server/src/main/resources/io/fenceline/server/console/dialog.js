// Every change goes through this dialog. It shows a dry run, has the operator type the plan's name,
// and then sends the same request, which the node refuses if the generation has changed since.
// An action that has no dry run states its effect instead. The warning and the verdict are in the
// footer, with the confirm button, so that the button is never in sight without them.

import { planPath, post } from './api.js';
import { el, patch } from './dom.js';
import { callout, facts, findings } from './parts.js';
import { capital, count } from './words.js';

const DRY_RUN_LASTS_MILLIS = 120_000;

/**
 * `page` provides the current `plan()`, the repository's `source()`, `onAccepted(answer)`,
 * and `whyDisabled()`, which is null if changes are allowed.
 * An action that is not on a plan has a `subject`: the `name` to type, and the `path` of its requests.
 * It may instead send them itself with `ask`, and draw its own `forecast`.
 * If it `cancels` something, the button that leaves the dialog is not called Cancel.
 */
export function openDialog(action, page) {
  const { name, path: base } = action.subject ?? { name: page.plan().plan, path: planPath(page.plan().plan) };
  const dialog = document.body.appendChild(el('dialog', { 'aria-labelledby': 'dialog-title' }));
  const typed = (id) => dialog.querySelector(`#${id}`)?.value.trim() ?? '';
  let choices = action.choices?.(page.plan()) ?? {};
  /** The newest dry run: the plan's state when it was sent, and later its `result` or `error`. */
  let trial;
  let sending = false;
  let failure = null;

  const ask = action.ask ?? (([path, body], more) =>
    post(`${base}/${path}`, { ...body, ...more, expected_generation: action.dryRun && trial.generation }));

  async function tryOut() {
    const { generation, state, operation } = page.plan();
    const mine = (trial = { generation, state, operation: operation?.id, at: Date.now() });
    failure = null;
    // The typed name confirms only the dry run on the screen, so a new dry run clears it.
    const confirmation = dialog.querySelector('#confirmation');
    if (confirmation) confirmation.value = '';
    const asked = action.dryRun ? ask(action.dryRun(choices), { dry_run: true }) : action.read?.(name);
    if (!asked) mine.result = { allowed: true };
    redraw();
    await asked?.then(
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
    if (sending || failure || !trial.result) return null;
    if (!action.dryRun) return action.outdated?.(trial.result, page.source()) || null;
    if (generation !== trial.generation || state !== trial.state || operation?.id !== trial.operation) {
      return `The plan has changed since this dry run: it is ${state.toLowerCase()} at generation ${generation}.`;
    }
    return Date.now() - trial.at > DRY_RUN_LASTS_MILLIS ? 'This dry run is more than two minutes old.' : null;
  }

  /** Why the real request cannot be sent yet, or null. */
  function obstacle() {
    if (sending) return 'Sending…';
    if (page.whyDisabled()) return page.whyDisabled();
    if (failure || trial.error || outdated()) return action.dryRun ? 'Repeat the dry run first.' : 'Close this, and look again.';
    if (!trial.result) return action.dryRun ? 'Waiting for the dry run.' : 'Loading…';
    if (!trial.result.allowed) return 'It would be refused.';
    if (action.needsReason?.(choices) && !typed('reason')) return 'Give a reason.';
    if (action.harmless || typed('confirmation') === name) return null;
    return action.subject ? `Type ${name}.` : 'Type the plan’s name.';
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (!action.call || obstacle()) return;
    sending = true;
    redraw();
    try {
      const answer = await ask(action.call(choices, typed('reason'), trial.result), { reason: typed('reason') || undefined });
      dialog.close();
      page.onAccepted(answer);
    } catch (error) {
      failure = error;
      if (!dialog.open) showLateFailure(action.title(name), error, action);
    }
    sending = false;
    redraw();
  }

  function confirmation() {
    const field = (id, label, more) =>
      el('label', el('span', label), el('input', { id, type: 'text', autocomplete: 'off', oninput: redraw, ...more }));
    return el('div.confirm',
      field('reason', action.needsReason?.(choices) ? action.reasonLabel ?? 'Reason: who saw what (required)' : 'Reason, for the history', { maxlength: 500 }),
      !action.harmless && field('confirmation', ['Type ', el('b', name), ' to confirm'], { disabled: !trial.result?.allowed, spellcheck: 'false', autocapitalize: 'off' }));
  }

  /** The dry run's result in one line. It is green only while it can be trusted. */
  function verdict() {
    const { result, error, generation } = trial;
    if (failure) return failed(failure, action);
    if (page.whyDisabled()) return callout('bad', 'This view is out of date.', el('p', 'What the dialog shows may no longer be true.'));
    if (outdated()) return callout('warn', outdated());
    if (error) return callout('bad', action.dryRun ? 'The dry run failed.' : 'It could not be read.', el('p', error.message));
    if (!result) return callout('busy', action.dryRun ? 'Reading the devices for a dry run…' : 'Loading…');
    if (!action.dryRun) return callout(!result.allowed ? 'bad' : action.harmless ? 'info' : 'warn', result.effect ?? action.effect);
    const unmet = result.warnings.filter(({ code }) => code === 'DEPENDENCY');
    const tone = !result.allowed ? 'bad' : result.blockers.length + unmet.length > 0 ? 'warn' : 'good';
    const notes = result.refusals.length + result.blockers.length + result.warnings.length;
    const link = notes === 0 ? action.forecastLink : result.allowed ? `Read ${count(notes, 'warning')}` : 'See why';
    const showNotes = () => dialog.querySelector('.body section').scrollIntoView();
    return callout(tone, `Dry run${generation === undefined ? '' : ` at generation ${generation}`}: ${result.summary}.`,
      unmet.length > 0 && ` But ${unmet[0].message}${unmet.length > 1 ? `, and on ${unmet.length - 1} more` : ''}.`,
      link && [' ', el('button.link', { type: 'button', onclick: showNotes }, link)]);
  }

  function redraw() {
    if (!dialog.isConnected) return;
    const caution = action.caution?.(choices);
    const stop = obstacle();
    patch(dialog, el('form', { onsubmit },
      el('h2', { id: 'dialog-title', tabindex: -1, autofocus: true }, action.title(name)),
      el(page.whyDisabled() || outdated() ? 'div.body.doubted' : 'div.body',
        action.fields && el('fieldset.choices', { disabled: sending }, action.fields(page.plan(), choices, choose)),
        action.details && trial.result && el('section', { 'aria-label': 'Details', tabindex: 0 }, action.details(trial.result)),
        action.dryRun && el('section', { 'aria-label': 'Dry run', tabindex: 0 }, trial.result && (action.forecast ?? forecast)(trial.result))),
      el('footer',
        el('div.verdict', { role: 'status' },
          caution && !failure && callout('warn', 'Be sure that the site is down.', ` ${caution}`),
          verdict()),
        action.call && confirmation(),
        el('div.buttons',
          el('span.muted', { id: 'obstacle' }, action.call ? stop : 'A dry run changes nothing.'),
          action.dryRun && el('button', { type: 'button', disabled: sending, onclick: tryOut }, 'Repeat dry run'),
          el('button', { type: 'button', onclick: () => dialog.close() }, action.call && !action.harmless && !action.cancels && !sending && !failure ? 'Cancel' : 'Close'),
          action.call && el(action.harmless ? 'button.primary' : 'button.danger', { 'aria-disabled': String(stop !== null), 'aria-describedby': 'obstacle' }, action.verb(choices))))));
  }

  dialog.addEventListener('close', () => dialog.remove());
  tryOut();
  dialog.showModal();
  return { redraw };
}

function forecast(result) {
  return [
    findings('bad', result.refusals),
    findings('warn', result.blockers),
    findings('warn', result.warnings),
    facts(['Data at risk', result.data_at_risk], result.debts.length > 0 && ['Would owe a fence', result.debts.join(', ')]),
    el('ol.course', result.steps.map((step) => el('li', capital(step.text)))),
  ];
}

/** The dialog was closed, or its page was left, before the answer came. */
export function showLateFailure(title, error, action) {
  const dialog = document.body.appendChild(el('dialog', { role: 'alertdialog', 'aria-label': title },
    el('form',
      el('h2', { tabindex: -1, autofocus: true }, title),
      el('div.body', failed(error, action)),
      el('footer', el('div.buttons', el('span'), el('button', { type: 'button', onclick: () => dialog.close() }, 'Close'))))));
  dialog.addEventListener('close', () => dialog.remove());
  dialog.showModal();
}

/** A refusal means that nothing changed, unless the action knows better. After any other error, the operation may have started. */
function failed(error, action) {
  if (error.refused) {
    return callout('bad', action?.partlyDone?.(error) || 'Refused. Nothing was changed.', findings('bad', error.refusals) || el('p', error.message));
  }
  return callout('warn', 'The operation may have started. Check the timeline before you try again.', el('p', error.message));
}
