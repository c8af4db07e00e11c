// @ts-check

/**
 * Makes a run respond. Each row of its tables says from and until which step it stands.
 * @param {HTMLElement} story
 * @returns {(key: string) => boolean} a handler, which says whether the key means anything
 */
function play(story) {
  /** @type {(selector: string) => HTMLElement[]} */
  const all = (selector) => Array.from(story.querySelectorAll(selector));
  const [steps, rows, [lanes], [counter]] = [".lanes li", "tr[data-from]", ".lanes", "output"].map(all);
  const slider = /** @type {HTMLInputElement} */ (story.querySelector("input"));
  const last = steps.length - 1;
  let current = last;

  /** @param {number} wanted */
  function show(wanted) {
    steps[current].removeAttribute("aria-current");
    current = Math.max(0, Math.min(last, wanted));
    const step = steps[current];
    step.setAttribute("aria-current", "step");
    slider.value = counter.textContent = String(current);
    for (const row of rows) {
      const [from, until] = [Number(row.dataset.from), Number(row.dataset.until ?? Infinity)];
      const isGone = current === until && "removed" in row.dataset;
      const isHidden = !isGone && (current < from || current >= until);
      if (row.hidden !== isHidden) row.hidden = isHidden;
      row.classList.toggle("gone", isGone);
      row.classList.toggle("fresh", current === from && current > 0);
    }
    for (const line of all(".timeline line")) {
      for (const end of ["x1", "x2"]) line.setAttribute(end, step.dataset.place ?? "0");
    }
    lanes.scrollTop = step.offsetTop - (lanes.clientHeight - step.offsetHeight) / 2;
  }

  /** @param {string} key */
  function press(key) {
    const again = Number(story.dataset.cycle ?? last) + 1;
    /** @type {Record<string, number | undefined>} */
    const targets = { Home: 0, End: last, ArrowLeft: current - 1, ArrowRight: current < last ? current + 1 : again };
    const target = targets[key];
    if (target !== undefined) show(target);
    return target !== undefined;
  }

  slider.addEventListener("input", () => show(slider.valueAsNumber));
  steps.forEach((step, number) => step.addEventListener("click", () => show(number)));
  for (const button of all("button")) button.addEventListener("click", () => press(button.dataset.key ?? ""));
  show(last);
  return press;
}

const stories = /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(".story")));
const handlers = stories.map(play);
document.addEventListener("keydown", (event) => {
  const focused = stories.findIndex((story) => story.contains(document.activeElement));
  const visible = stories.findIndex((story) => story.getBoundingClientRect().bottom > 100);
  const isPlain = !(event.altKey || event.ctrlKey || event.metaKey);
  if (isPlain && handlers[focused < 0 ? visible : focused]?.(event.key)) event.preventDefault();
});
