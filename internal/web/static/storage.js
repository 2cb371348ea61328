// Web Storage throws where the browser blocks site data. The dashboard then works without it.

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} key
 * @returns {string} the value, or "" if there is none
 */
export function readItem(area, key) {
	try {
		return window[area].getItem(key) ?? "";
	} catch {
		return "";
	}
}

/**
 * @param {"localStorage" | "sessionStorage"} area
 * @param {string} key
 * @param {string} value
 */
export function writeItem(area, key, value) {
	try {
		window[area].setItem(key, value);
	} catch {
		// The value is not needed for correctness.
	}
}
