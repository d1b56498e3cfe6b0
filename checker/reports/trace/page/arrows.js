// The arrows between steps, drawn over the lanes wherever their rows have come to lie.

class Arrows {
  /**
   * @param {Timeline} timeline
   * @param {Map<number, HTMLElement>} cellOf of each step that is shown
   */
  constructor(timeline, cellOf) {
    this.timeline = timeline;
    this.cellOf = cellOf;
  }

  drawAll() {
    const all = document.createDocumentFragment();
    for (const step of this.timeline.trace.steps) all.append(...this.endingAt(step));
    byId("all-arrows").replaceChildren(all);
  }

  /** @param {number} position */
  drawCurrent(position) {
    const step = this.timeline.stepAt(position);
    const paths = step ? this.endingAt(step) : [];
    for (const path of paths) path.classList.add("current");
    byId("current-arrows").replaceChildren(...paths);
  }

  /** @param {Step} step */
  endingAt(step) {
    const fromOther = this.timeline.stepAt(step.reads_from)?.thread !== step.thread;
    const [first, second] = this.timeline.trace.violation.steps ?? [];
    const look = this.timeline.isWakeup(step) ? "wakeup" : "read";
    return [
      ...this.arrow(fromOther ? step.reads_from : 0, step.step, look),
      ...this.arrow(step.missed, step.step, "missed"),
      ...this.arrow(step.step === second ? first : 0, step.step, "race"),
    ];
  }

  /**
   * It runs along the line between two rows, then down the margin of the second one's lane, so that
   * it crosses no text.
   * @param {number | undefined} from
   * @param {number} to
   * @param {string} look
   */
  arrow(from, to, look) {
    const start = this.cellOf.get(from ?? 0);
    const end = this.cellOf.get(to);
    if (!start || !end) return [];
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("class", look);
    path.setAttribute(
      "d",
      `M${start.offsetLeft + 10},${start.offsetTop + 10}V${start.offsetTop + start.offsetHeight}` +
        `H${end.offsetLeft + 6}V${end.offsetTop + 10}h7m-4,-4l4,4l-4,4`,
    );
    return [path];
  }
}
