// Builds elements and updates them in place. Whatever comes from the daemon enters as text.

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.filter(Boolean));
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function patch(node, fresh) {
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  update(node, [...fresh.childNodes]);
}

// Makes the children look like `wanted`, but keeps the nodes that are there, and with them the
// scroll position, the focus and the selection. A child is known by its data-key, or by its place.
export function update(parent, wanted) {
  const keyOf = (node, place) => `${node.nodeName} ${node.dataset?.key === undefined ? place : `=${node.dataset.key}`}`;
  const unused = new Map([...parent.childNodes].map((node, place) => [keyOf(node, place), node]));
  const nodes = wanted.filter(Boolean).map((fresh, place) => {
    const node = unused.get(keyOf(fresh, place));
    unused.delete(keyOf(fresh, place));
    if (node) patch(node, fresh);
    return node ?? fresh;
  });
  for (const node of unused.values()) node.remove();

  let next = parent.firstChild;
  for (const node of nodes) {
    // A node that is moved loses the focus, so the others are moved around that one.
    if (node === next || node.contains(document.activeElement)) next = node.nextSibling;
    else parent.insertBefore(node, next);
  }
}

export function holdsSelection(node) {
  const selection = getSelection();
  return Boolean(node) && !selection.isCollapsed && selection.containsNode(node, true);
}
