// Keeps a page update from putting another answer button under the pointer. The page
// scrolls to cancel a layout shift; where it cannot, the button ignores clicks.

import { readItem, writeItem } from "./storage.js";
import { showToast } from "./toast.js";

const ANCHOR_SELECTOR = ".way, .question, .log";
const LINK_CLICK_KEY = "link-click";

/**
 * The mouse position in the viewport. After a click on a link it carries over to the next page.
 * @type {{x: number, y: number} | null}
 */
let pointer = JSON.parse(readItem("sessionStorage", LINK_CLICK_KEY) || "null");
writeItem("sessionStorage", LINK_CLICK_KEY, "");

// Until this attribute is set, parts.css makes the answer buttons ignore the pointer.
document.documentElement.toggleAttribute("data-click-filter", true);

/** An answer button that appeared under the pointer. It ignores clicks until the pointer has left it. */
let blockedButton = findHoveredButton();

/** @param {string} selector */
function findHovered(selector) {
	return (pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(selector)) ?? null;
}

function findHoveredButton() {
	return findHovered(".way button");
}

/** Returns the element whose position in the viewport must not change. */
function findAnchor() {
	const candidates = [findHovered(ANCHOR_SELECTOR), document.activeElement?.closest(ANCHOR_SELECTOR)];
	if (matchMedia("(hover: none)").matches) candidates.push(...document.querySelectorAll(".way"));
	return candidates.find((element) => {
		const rect = element?.getBoundingClientRect();
		return rect && rect.bottom > 0 && rect.top < innerHeight;
	});
}

/** @param {() => void} mutate changes the DOM */
export function updateLayout(mutate) {
	const anchor = findAnchor();
	const anchorTop = anchor?.getBoundingClientRect().top ?? 0;
	const previousButton = findHoveredButton();
	mutate();
	const shift = anchor?.isConnected ? anchor.getBoundingClientRect().top - anchorTop : 0;
	if (shift !== 0) scrollBy(0, shift);
	const button = findHoveredButton();
	if (button !== previousButton) blockedButton = button;
}

/** @param {PointerEvent} event */
function trackPointer(event) {
	if (event.pointerType === "touch") return;
	pointer = { x: event.clientX, y: event.clientY };
	if (blockedButton && findHoveredButton() !== blockedButton) blockedButton = null;
}

/** @param {MouseEvent} event */
function filterClick(event) {
	if (!(event.target instanceof Element) || event.detail === 0) return; // 0 is a keyboard activation
	if (event.target.closest("a")) {
		writeItem("sessionStorage", LINK_CLICK_KEY, JSON.stringify(pointer));
	} else if (event.target === blockedButton) {
		event.preventDefault();
		showToast("Not sent: this button appeared under the pointer. Move off it and back to use it.", true);
	} else if (event.detail > 1 && event.target.closest(".way button")) {
		event.preventDefault();
	}
}

document.addEventListener("pointermove", trackPointer);
document.addEventListener("pointerdown", trackPointer);
document.addEventListener("click", filterClick);
document.documentElement.addEventListener("pointerleave", () => {
	pointer = null;
	blockedButton = null;
});
