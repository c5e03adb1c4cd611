// A button that opens the dialog, unless this tab may make no change now.

import { whyReadOnly } from './banners.js';
import { openDialog } from './dialog.js';
import { el } from './dom.js';

/**
 * `action()` makes the dialog's action, and `plan()` gives the status of the plan that it is on, if any.
 * `whyNot` is a further reason to disable the button. `onAccepted` is given the node's answer.
 */
export function dialogButton(app, tag, text, { key = text, action, plan = () => ({}), whyNot, onAccepted }) {
  const whyDisabled = () => whyReadOnly(app);
  const stop = whyDisabled() ?? whyNot;
  function onclick() {
    if (!stop) app.dialog = openDialog(action(), { plan, source: () => app.cluster.value.source, whyDisabled, onAccepted });
  }
  return el(tag, { onclick, 'data-key': key, 'aria-disabled': String(Boolean(stop)), title: stop }, text);
}

/** For an action on a whole site, which the operator confirms with the site's name. */
export const siteButton = (app, tag, text, { site, action, ...more }) =>
  dialogButton(app, tag, text, { ...more, key: site, action: () => ({ ...action(), subject: { name: site } }) });
