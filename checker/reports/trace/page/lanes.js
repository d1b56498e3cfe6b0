// The swimlanes. Only the rows in view are in the page, so a long trace is as quick as a short one.

const ROW_HEIGHT = 20;
const GUTTER = 56;
const NARROWEST_LANE = 300;
const INDENT = 12;

/**
 * @typedef {{position: number, lane: number, depth: number, text: string, look: string}} Row
 */

class Lanes {
  /**
   * @param {Timeline} timeline
   * @param {boolean} keyOnly
   */
  constructor(timeline, keyOnly) {
    this.timeline = timeline;
    this.laneWidth = NARROWEST_LANE;
    /** @type {Row[]} */
    this.rows = [];
    /** @type {Map<number, number>} The row of each step that is shown. */
    this.rowOf = new Map();
    /** @type {number[]} By lane: how many of its open calls have a row. */
    this.callsShown = timeline.trace.final.threads.map(() => 0);

    for (const step of timeline.trace.steps) {
      this.add(
        step,
        step.step,
        keyOnly && !timeline.keySteps.has(step.step) ? null : this.caption(step),
      );
    }
    timeline.trace.final.threads.forEach((end, lane) => {
      const stopped = end.status === "failed" || end.status === "blocked";
      const look = stopped ? "end bad" : "end minor";
      this.add(end, timeline.end, { text: timeline.story.endWords[lane], look });
    });
    const names = timeline.trace.final.threads.map((end) => make("div", "cell", end.thread));
    byId("lane-names").replaceChildren(...names);
  }

  /** @param {Step} step */
  caption(step) {
    const { story, trace, keySteps } = this.timeline;
    const text = story.stepWords[step.step - 1];
    if (trace.violation.steps?.includes(step.step))
      return { text: `RACE ${text}`, look: "key bad" };
    if (step.passed) return { text: `EARLY ${text}`, look: "key bad" };
    if (step.missed) return { text: `STALE ${text}`, look: "key bad" };
    if (keySteps.has(step.step)) return { text, look: "key" };
    return { text, look: step.object === null ? "minor" : "" };
  }

  /**
   * @param {Operation} operation
   * @param {number} position
   * @param {?{text: string, look: string}} caption none if it is folded away
   */
  add(operation, position, caption) {
    const lane = this.timeline.laneOf(operation);
    const { stack, entered = 0 } = operation;
    this.callsShown[lane] = Math.min(this.callsShown[lane], stack.length - entered);
    if (!caption) return;
    for (let depth = this.callsShown[lane]; depth < stack.length; depth++) {
      this.rows.push({ position, lane, depth, text: stack[depth], look: "call" });
    }
    this.callsShown[lane] = stack.length;
    this.rowOf.set(position, this.rows.length);
    this.rows.push({ position, lane, depth: stack.length, ...caption });
  }

  /** @param {number} position */
  scrollTo(position) {
    this.fit();
    const view = byId("lanes");
    const index =
      this.rowOf.get(position) ?? firstPassing(this.rows, (row) => row.position >= position);
    const margin = Math.min(4 * ROW_HEIGHT, view.clientHeight / 4);
    const top = index * ROW_HEIGHT;
    const least = top + 2 * ROW_HEIGHT + margin - view.clientHeight;
    view.scrollTop = Math.min(Math.max(view.scrollTop, least), top - margin);
    if (position === this.timeline.end) return;
    const left = this.rows[index].lane * this.laneWidth;
    const leftmost = left + GUTTER + this.laneWidth - view.clientWidth;
    view.scrollLeft = Math.min(Math.max(view.scrollLeft, leftmost), left);
  }

  fit() {
    const view = byId("lanes");
    const count = this.callsShown.length;
    byId("canvas").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.laneWidth = Math.max(NARROWEST_LANE, Math.floor((view.clientWidth - GUTTER) / count));
    byId("canvas").style.width = `${GUTTER + count * this.laneWidth}px`;
    view.style.setProperty("--row", `${ROW_HEIGHT}px`);
    view.style.setProperty("--gutter", `${GUTTER}px`);
    view.style.setProperty("--lane", `${this.laneWidth}px`);
  }

  /** @param {number} selected */
  draw(selected) {
    this.fit();
    const view = byId("lanes");
    const first = Math.floor(view.scrollTop / ROW_HEIGHT);
    const inView = this.rows.slice(first, first + Math.ceil(view.clientHeight / ROW_HEIGHT) + 1);
    byId("rows").replaceChildren(
      ...inView.map((row, at) => this.drawRow(row, first + at, selected)),
    );
    const positions = new Set([selected, ...inView.map((row) => row.position)]);
    byId("arrows").replaceChildren(...[...positions].flatMap((at) => this.arrowsTo(at, selected)));
  }

  /**
   * @param {Row} row
   * @param {number} index
   * @param {number} selected
   */
  drawRow(row, index, selected) {
    const { timeline } = this;
    const isCall = row.look === "call";
    const cells = this.callsShown.map((_, lane) => {
      const held = timeline.threadAt(lane, row.position - 1).locks;
      return make("div", held.length > 0 ? "cell holding" : "cell");
    });
    const own = cells[row.lane];
    own.className += ` ${row.look}`;
    own.textContent = own.title = row.text;
    own.style.textIndent = `${row.depth * INDENT}px`;

    const atEnd = row.position === timeline.end;
    const number = isCall ? "" : atEnd ? "end" : String(row.position);
    const element = make("div", "row", make("div", "number", number), ...cells);
    const cycleStart = timeline.trace.violation.cycle_start ?? Infinity;
    element.classList.toggle("selected", row.position === selected && !isCall);
    element.classList.toggle("cycle", row.position >= cycleStart && !atEnd);
    element.style.top = `${index * ROW_HEIGHT}px`;
    element.dataset.position = String(row.position);
    return element;
  }

  /**
   * @param {number} position
   * @param {number} selected
   */
  arrowsTo(position, selected) {
    const step = this.timeline.stepAt(position);
    if (!step) return [];
    const current = position === selected ? " current" : "";
    const fromOther = this.timeline.stepAt(step.reads_from)?.thread !== step.thread;
    const look = this.timeline.isWakeup(step) ? "wakeup" : "read";
    return [
      ...this.arrow(fromOther ? step.reads_from : 0, position, look + current),
      ...this.arrow(step.missed, position, "missed" + current),
    ];
  }

  /**
   * It runs along the line between two rows, then down the margin of the reader's lane, so that it
   * crosses no text.
   * @param {number | undefined} from
   * @param {number} to
   * @param {string} look
   */
  arrow(from, to, look) {
    const start = this.rowOf.get(from ?? 0);
    const end = this.rowOf.get(to);
    if (start === undefined || end === undefined) return [];
    const margin = (/** @type {number} */ row) => GUTTER + this.rows[row].lane * this.laneWidth + 8;
    const tip = margin(end) + 5 + this.rows[end].depth * INDENT;
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute("class", look);
    path.setAttribute(
      "d",
      `M${margin(start) + this.rows[start].depth * INDENT},${(start + 0.5) * ROW_HEIGHT}` +
        `V${(start + 1) * ROW_HEIGHT}H${margin(end) - 2}V${(end + 0.5) * ROW_HEIGHT}H${tip}` +
        "m-4,-4l4,4l-4,4",
    );
    return [path];
  }
}
