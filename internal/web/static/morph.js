// Brings a part of the page up to date in place. Nodes that stay are the same
// nodes, so focus, scroll, a selection and half-typed text stay too.

/**
 * @param {Element} old what is on the page
 * @param {Element} fresh what should be; its nodes may be taken
 */
export function morph(old, fresh) {
	copyAttributes(old, fresh);
	if (old instanceof HTMLTextAreaElement) return;

	const wanted = new Set(Array.from(fresh.childNodes, key));
	/** @type {Map<string, ChildNode[]>} */
	const unused = new Map();
	for (const node of Array.from(old.childNodes)) {
		if (!wanted.has(key(node))) node.remove();
		else if (!unused.get(key(node))?.push(node)) unused.set(key(node), [node]);
	}
	const nodes = Array.from(fresh.childNodes, (node) => update(unused.get(key(node))?.shift(), node));
	for (const rest of unused.values()) for (const node of rest) node.remove();
	arrange(old, nodes);
}

/**
 * What makes two nodes the same one.
 * @param {Node} node
 */
function key(node) {
	if (!(node instanceof Element)) return node.nodeName;
	return `${node.nodeName}#${node.getAttribute("data-key") ?? node.getAttribute("id") ?? ""}`;
}

/**
 * @param {ChildNode | undefined} old
 * @param {ChildNode} fresh
 */
function update(old, fresh) {
	if (!old || old.isEqualNode(fresh)) return old ?? fresh;
	if (old instanceof Element && fresh instanceof Element) morph(old, fresh);
	else if (old instanceof Text && fresh instanceof Text && fresh.data.startsWith(old.data)) {
		old.appendData(fresh.data.slice(old.length)); // which keeps a selection in a growing log
	} else old.nodeValue = fresh.nodeValue;
	return old;
}

/**
 * Puts the nodes in order. Moving one resets its focus and scroll, so the one
 * with the focus stays, and text makes way for elements.
 * @param {Element} parent
 * @param {ChildNode[]} nodes
 */
function arrange(parent, nodes) {
	let next = parent.firstChild;
	for (const node of nodes) {
		const stays = node.parentNode === parent && (node.contains(document.activeElement) || node === elementFrom(next));
		while (stays && next && next !== node) {
			const passed = next;
			next = next.nextSibling;
			passed.remove(); // its turn comes later
		}
		if (node === next) next = next.nextSibling;
		else parent.insertBefore(node, next);
	}
}

/** @param {ChildNode | null} node */
function elementFrom(node) {
	return node instanceof Text ? node.nextElementSibling : node;
}

/**
 * @param {Element} old
 * @param {Element} fresh
 */
function copyAttributes(old, fresh) {
	const theirs = ["open", "aria-busy"]; // the reader's doing, not the server's
	for (const name of old.getAttributeNames()) {
		if (!fresh.hasAttribute(name) && !theirs.includes(name)) old.removeAttribute(name);
	}
	for (const { name, value } of fresh.attributes) {
		if (old.getAttribute(name) !== value && !theirs.includes(name)) old.setAttribute(name, value);
	}
}
