// Holds the reader's position in a live log. The server sends only the last blocks, each with its index in data-key.

const MAX_BLOCK_COUNT = 500;
/** The distance from the end, in pixels, within which the log follows new output. */
const FOLLOW_DISTANCE = 8;

/** @param {Element | null | undefined} block */
function getBlockIndex(block) {
	return Number(block?.getAttribute("data-key"));
}

/**
 * If the log in current is scrolled up, adds its earlier blocks to the log in fresh. If fresh shows another
 * call or does not continue those blocks, the log stays as it is until the reader scrolls to its end.
 * @param {Element} current
 * @param {Element} fresh
 * @returns {() => void} restores the scroll position after fresh has been applied
 */
export function retainLog(current, fresh) {
	const log = current.querySelector(".log");
	// The log is a reversed column, so scrollTop is 0 at its end and negative above.
	if (!log || log.scrollTop > -FOLLOW_DISTANCE) return () => {};
	const blocks = Array.from(log.querySelectorAll("[data-key]"));
	const firstFreshBlock = fresh.querySelector(`#${log.id} [data-key]`);
	const firstFreshIndex = getBlockIndex(firstFreshBlock);
	if (firstFreshBlock && firstFreshIndex <= getBlockIndex(blocks.at(-1)) && blocks.length < MAX_BLOCK_COUNT) {
		const earlierBlocks = blocks.filter((block) => getBlockIndex(block) < firstFreshIndex);
		firstFreshBlock.before(...earlierBlocks.map((block) => block.cloneNode(true)));
	} else {
		const section = /** @type {Element} */ (log.closest("#log")?.cloneNode(true));
		section.toggleAttribute("data-paused", true);
		fresh.querySelector("#log")?.replaceWith(section);
	}
	const offsetFromTop = log.scrollHeight + log.scrollTop;
	return () => {
		const scrollTop = offsetFromTop - log.scrollHeight;
		if (scrollTop !== log.scrollTop) log.scrollTop = scrollTop;
	};
}
