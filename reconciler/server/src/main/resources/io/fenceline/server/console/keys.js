// Shortcuts. Each only moves the focus: no key changes a plan.

export function onShortcut(event) {
  const typing = event.target.closest('input, select, dialog');
  if (typing || event.ctrlKey || event.metaKey || event.altKey) return;
  const next = event.key === '/' ? document.getElementById('search') : neighbour(event);
  if (next) {
    event.preventDefault();
    next.focus();
  }
}

function neighbour(event) {
  const stops = [...document.querySelectorAll('tbody a.name, summary')];
  const at = stops.indexOf(event.target);
  // Outside the list the arrows scroll, as they do on any page.
  const step = { j: 1, k: -1, ...(at >= 0 && { ArrowDown: 1, ArrowUp: -1 }) }[event.key];
  return step && stops[at + step];
}
