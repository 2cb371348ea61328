// Question cards and their answers. A card is identified by its digest, in data-key. Once shown, it keeps
// its position in the list: a closed question stays until it is dismissed, and a new one is appended.

import { updateLayout } from "./layout.js";
import { readItem, writeItem } from "./storage.js";
import { showToast } from "./toast.js";

const FIELD_SELECTOR = ".way [name=text]";

/**
 * The choice that this page has recorded for each digest.
 * @type {Map<string, string>}
 */
const recordedChoices = new Map();

/** @param {Element} element a card, or an element in one */
function getDigest(element) {
	return element.closest(".question")?.getAttribute("data-key") ?? "";
}

/** @param {ParentNode} root */
function listFields(root) {
	return Array.from(/** @type {NodeListOf<HTMLTextAreaElement>} */ (root.querySelectorAll(FIELD_SELECTOR)));
}

/** @param {HTMLTextAreaElement} field */
function getDraftKey(field) {
	return `draft:${getDigest(field)}:${field.form?.querySelector("button")?.value}`;
}

/**
 * Disables or enables a card without changing its size or its focus.
 * @param {Element} card
 * @param {boolean} isClosed
 */
function setClosed(card, isClosed) {
	const choice = recordedChoices.get(getDigest(card));
	const outcome = card.querySelector(".outcome .pill");
	if (outcome) outcome.textContent = choice ? `answered: ${choice}` : "no longer open";
	card.toggleAttribute("data-closed", isClosed);
	if (isClosed) card.removeAttribute("id"); // the job's next question has the same id
	for (const button of card.querySelectorAll(".way button")) button.ariaDisabled = isClosed ? "true" : null;
	for (const field of listFields(card)) field.readOnly = isClosed;
}

/**
 * Rewrites the list of questions in fresh, so that it starts with the cards of current in their present order.
 * @param {Element} current
 * @param {Element} fresh
 */
export function mergeQuestions(current, fresh) {
	const list = fresh.querySelector(".questions");
	if (!list) return;
	const openDigests = new Set(list.getAttribute("data-open")?.split(" "));
	/** @type {Map<string, Element>} */
	const cards = new Map();
	for (const card of current.querySelectorAll(".questions > *")) {
		const copy = /** @type {Element} */ (card.cloneNode(true));
		setClosed(copy, recordedChoices.has(getDigest(card)) || !openDigests.has(getDigest(card)));
		cards.set(getDigest(card), copy);
	}
	for (const card of list.children) {
		if (!recordedChoices.has(getDigest(card))) cards.set(getDigest(card), card);
	}
	list.replaceChildren(...cards.values());
}

/** Reports whether an open question has text that has not been sent. */
export function hasDraft() {
	return listFields(document).some((field) => field.value !== "" && !field.readOnly);
}

/** Fills the empty fields with the text that was typed in them before the reader left the page. */
export function restoreDrafts() {
	for (const field of listFields(document)) {
		const draft = readItem("sessionStorage", getDraftKey(field));
		if (draft && field.value === "") field.value = draft;
	}
}

/**
 * Sends an answer without leaving the page, so that a refusal loses no typed text.
 * It sends nothing while the field of another choice has text, which the answer would discard.
 * @param {HTMLFormElement} form
 */
async function sendAnswer(form) {
	const card = form.closest(".question");
	if (!card || card.hasAttribute("data-closed") || card.querySelector("[aria-busy]")) return;
	const unsentField = listFields(card).find((field) => field.form !== form && field.value.trim() !== "");
	if (unsentField) {
		const label = unsentField.form?.querySelector("button")?.textContent;
		showToast(
			`Not sent: the text that you typed is sent only with ${label}. Choose ${label}, or delete the text.`,
			true,
		);
		return;
	}
	form.ariaBusy = "true";
	const body = new URLSearchParams();
	for (const [name, value] of new FormData(form)) body.append(name, String(value));
	try {
		const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
		if (response.type === "opaqueredirect") {
			recordedChoices.set(getDigest(card), body.get("choice") ?? "");
			updateLayout(() => setClosed(card, true));
			showToast(form.dataset.recorded ?? "", false);
		} else {
			showToast(await response.text(), true);
		}
	} catch {
		showToast("drover did not reply, so the answer may not be recorded.", true);
	}
	form.ariaBusy = null;
}

document.addEventListener("submit", (event) => {
	if (event.target instanceof HTMLFormElement && event.target.matches(".way")) {
		event.preventDefault();
		void sendAnswer(event.target);
	}
});
document.addEventListener("input", (event) => {
	const field = listFields(document).find((candidate) => candidate === event.target);
	if (field) writeItem("sessionStorage", getDraftKey(field), field.value);
});
document.addEventListener("click", ({ target }) => {
	if (target instanceof Element && target.matches(".dismiss"))
		updateLayout(() => target.closest(".question")?.remove());
});
