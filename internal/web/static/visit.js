// Offers the period since the reader last used the dashboard in this browser.

import { readItem, writeItem } from "./storage.js";

/** Input after this long without any starts a new visit. */
const VISIT_GAP_MS = 30 * 60 * 1000;

/** @param {string} key */
function readTimestamp(key) {
	return Number(readItem("localStorage", key));
}

/** Returns the time of the last input of the previous visit, or 0. */
function getPreviousVisitEnd() {
	const lastInput = readTimestamp("last-input");
	return Date.now() - lastInput > VISIT_GAP_MS ? lastInput : readTimestamp("previous-visit-end");
}

function recordInput() {
	writeItem("localStorage", "previous-visit-end", String(getPreviousVisitEnd()));
	writeItem("localStorage", "last-input", String(Date.now()));
}

/** @param {Element} root a #page */
export function addLastVisitOption(root) {
	const options = root.querySelector("#period .options");
	const visitEnd = getPreviousVisitEnd();
	if (!options || visitEnd === 0) return;
	const since = new Date(visitEnd).toISOString();
	const link = document.createElement("a");
	link.textContent = "since you left";
	link.setAttribute("href", `?${new URLSearchParams({ since })}`);
	if (new URLSearchParams(location.search).get("since") === since) link.ariaCurrent = "true";
	const item = document.createElement("li");
	item.append(link);
	options.prepend(item);
}

for (const type of ["pointerdown", "keydown"]) document.addEventListener(type, recordInput);
recordInput();
