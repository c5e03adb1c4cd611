// The only code that creates DOM nodes. A string always becomes a text node, and is never parsed as HTML.

const HANDLERS = ['onclick', 'oninput', 'onchange', 'onsubmit'];

/** An element. `tag` may carry classes, as in 'p.muted'; the attributes may be left out. */
export function el(tag, ...rest) {
  const [name, ...classes] = tag.split('.');
  const node = document.createElement(name);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  if (classes.length > 0) node.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    if (HANDLERS.includes(key)) node[key] = value;
    else if (value != null && value !== false) node.setAttribute(key, value === true ? '' : value);
  }
  node.append(...nodes(rest));
  return node;
}

/** An SVG icon of one path. Screen readers skip it, because it always has a label beside it. */
export function drawing(className, viewBox, path) {
  const make = (name) => document.createElementNS('http://www.w3.org/2000/svg', name);
  const svg = make('svg');
  svg.setAttribute('class', className);
  svg.setAttribute('viewBox', viewBox);
  svg.setAttribute('aria-hidden', 'true');
  svg.appendChild(make('path')).setAttribute('d', path);
  return svg;
}

/**
 * Makes `parent` hold these children, touching only what differs, so that focus, selection,
 * typed text and opened details survive a refresh. Siblings are matched by tag and `data-key`.
 */
export function patch(parent, ...children) {
  const old = new Map();
  for (const node of parent.childNodes) {
    old.set(identity(node), [...(old.get(identity(node)) ?? []), node]);
  }
  const wanted = nodes(children).map((node) => update(old.get(identity(node))?.shift(), node));
  [...old.values()].flat().forEach((node) => node.remove());
  const focused = document.activeElement;
  wanted.forEach((node, index) => {
    if (parent.childNodes[index] !== node) parent.insertBefore(node, parent.childNodes[index] ?? null);
  });
  if (focused !== document.activeElement && focused?.isConnected) focused.focus({ preventScroll: true });
}

function identity(node) {
  return `${node.nodeName} ${node.dataset?.key ?? node.id ?? ''}`;
}

function update(node, model) {
  if (!node) return model;
  if (node.nodeType === Node.TEXT_NODE) {
    if (node.data !== model.data) node.data = model.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...model.getAttributeNames()])) {
    const value = model.getAttribute(name);
    if (name === 'open' || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  HANDLERS.forEach((name) => (node[name] = model[name]));
  if (node.type === 'checkbox' || node.type === 'radio') node.checked = model.checked;
  patch(node, ...model.childNodes);
  return node;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child != null && child !== false && child !== '')
    .map((child) => (child instanceof Node ? child : document.createTextNode(child)));
}

/** Announces the text to screen readers. */
export function announce(text) {
  patch(document.getElementById('announcer'), text);
}
