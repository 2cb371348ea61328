// Keeps the page up to date, and adds keys. Without scripts, every page and form still works.

import { updateLayout } from "./layout.js";
import { retainLog } from "./log.js";
import { morph } from "./morph.js";
import { hasDraft, mergeQuestions, restoreDrafts } from "./questions.js";
import { addLastVisitOption } from "./visit.js";

const RECONNECT_DELAY_MS = 1000;

const page = /** @type {HTMLElement} */ (document.getElementById("page"));
const offline = /** @type {HTMLElement} */ (document.getElementById("offline"));
const revoked = /** @type {HTMLElement} */ (document.getElementById("revoked"));

/** @type {EventSource | undefined} */
let events;
let fetching = false;
let outdated = false;
let refreshTimer = 0;
let reconnectTimer = 0;

/** Fetches the page again, one fetch at a time. */
async function refresh() {
	outdated = true;
	if (fetching || document.hidden) return;
	fetching = true;
	outdated = false;
	clearTimeout(refreshTimer);
	const response = await fetch(location.href).catch(() => undefined);
	const html = await response?.text().catch(() => undefined);
	fetching = false;
	const fresh = new DOMParser().parseFromString(html ?? "", "text/html");
	// An error page must not replace a question and its draft.
	const content = response?.ok || !page.querySelector(".question") ? fresh.getElementById("page") : null;
	revoked.hidden = response?.status !== 403;
	offline.hidden = content !== null || !revoked.hidden;
	if (content) {
		document.title = fresh.title;
		applyContent(content);
	}
	if (outdated) refreshTimer = setTimeout(refresh, 200);
	else if (content && page.hasAttribute("data-ticking")) refreshTimer = setTimeout(refresh, 1000);
}

/** @param {HTMLElement} content the new #page */
function applyContent(content) {
	mergeQuestions(page, content);
	addLastVisitOption(content);
	const restoreLogPosition = retainLog(page, content);
	updateLayout(() => {
		morph(page, content);
		restoreLogPosition();
	});
	restoreDrafts();
}

/** Listens only while the page is visible, so that drover does not read the forge for a hidden one. */
function listen() {
	events?.close();
	clearTimeout(reconnectTimer);
	if (document.hidden) return;
	events = new EventSource("events");
	events.onmessage = refresh;
	events.onerror = () => {
		// EventSource's own retries end at the first HTTP error, such as a tunnel's 502.
		events?.close();
		reconnectTimer = setTimeout(listen, RECONNECT_DELAY_MS);
		void refresh();
	};
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
	const { key, target, ctrlKey, metaKey, altKey } = event;
	if (target instanceof HTMLTextAreaElement || target instanceof HTMLInputElement) {
		if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
		return;
	}
	if (ctrlKey || metaKey || altKey) return;
	const search = document.getElementById("search");
	if (key === "/" && search) {
		event.preventDefault();
		search.focus();
	} else if (/^[1-9]$/.test(key) && !hasDraft()) {
		page.querySelector("nav")?.querySelectorAll("a")[Number(key) - 1]?.click();
	}
}

document.addEventListener("keydown", handleKey);
document.addEventListener("visibilitychange", listen);
page.querySelector(".box[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
addLastVisitOption(page);
restoreDrafts();
listen();
