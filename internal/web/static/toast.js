const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));

let hideTimer = 0;

/**
 * @param {string} text
 * @param {boolean} isError
 */
export function showToast(text, isError) {
	notice.textContent = text;
	notice.classList.toggle("bad", isError);
	notice.hidden = false;
	clearTimeout(hideTimer);
	hideTimer = setTimeout(() => notice.toggleAttribute("hidden", true), isError ? 20000 : 5000);
}
