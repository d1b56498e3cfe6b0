// The swimlanes. Every row is in the page as text, so that the browser can search and select it.

/** @typedef {{text: string, look: string, source?: string}} Caption */

class Lanes {
  /**
   * @param {Timeline} timeline
   * @param {(step: number) => boolean} isShown
   */
  constructor(timeline, isShown) {
    this.timeline = timeline;
    this.rows = document.createDocumentFragment();
    /** @type {Map<number, HTMLElement>} Of each step that is shown. */
    this.cellOf = new Map();
    /** @type {HTMLElement[]} By lane. */
    this.endCells = [];
    /** @type {number[]} By lane: how many of its open calls have a row. */
    this.callsShown = timeline.trace.final.threads.map(() => 0);
    this.arrows = new Arrows(timeline, this.cellOf);

    const { steps, final } = timeline.trace;
    this.startCell = this.addRow(0, 0, 0, { text: "", look: "minor" }, "start");
    for (const step of steps) {
      this.leaveCalls(step);
      if (!isShown(step.step) && !step.remarks) continue;
      this.cellOf.set(step.step, this.add(step, step.step, this.caption(step)));
    }
    for (const [lane, end] of final.threads.entries()) {
      this.leaveCalls(end);
      this.endCells.push(this.add(end, timeline.end, this.endCaption(end, lane)));
    }
    const names = final.threads.map((end) => make("div", "cell", end.thread));
    byId("lanes").style.setProperty("--lanes", String(names.length));
    byId("lane-names").replaceChildren(make("div", "number", "step"), ...names);
    byId("rows").replaceChildren(this.rows);
    this.arrows.drawAll();
  }

  /** @param {Step} step */
  caption(step) {
    const { story, trace, keySteps } = this.timeline;
    const marks = [
      step.step === trace.cause.step && "DECIDES",
      trace.violation.steps?.includes(step.step) && "RACE",
      step.passed && "EARLY",
      step.missed && "STALE",
    ].filter(Boolean);
    const text = story.stepWords[step.step - 1];
    if (marks.length > 0) return { text: `${marks.join(", ")}: ${text}`, look: "key bad" };
    if (keySteps.has(step.step)) return { text, look: "key" };
    return { text, look: step.object === null ? "minor" : "" };
  }

  /**
   * @param {ThreadEnd} end
   * @param {number} lane
   */
  endCaption(end, lane) {
    const text = this.timeline.story.endWords[lane];
    const waits = end.status === "blocked" || end.status === "resting";
    const look = end.status === "failed" || end.status === "blocked" ? "end bad" : "end minor";
    if (!waits || end.line === 0) return { text, look };
    return { text, look, source: `${end.file}:${end.line} ${this.timeline.sourceText(end) ?? ""}` };
  }

  /** @param {Operation} operation */
  leaveCalls(operation) {
    const lane = this.timeline.laneOf(operation);
    const staying = operation.stack.length - (operation.entered ?? 0);
    this.callsShown[lane] = Math.min(this.callsShown[lane], staying);
  }

  /**
   * @param {Operation} operation
   * @param {number} position
   * @param {Caption} caption
   */
  add(operation, position, caption) {
    const lane = this.timeline.laneOf(operation);
    const { stack, remarks = [] } = operation;
    for (const text of remarks) {
      this.addRow(position, lane, this.callsShown[lane], { text, look: "bad" }, "");
    }
    for (let depth = this.callsShown[lane]; depth < stack.length; depth++) {
      this.addRow(position, lane, depth, { text: stack[depth], look: "call" }, "");
    }
    this.callsShown[lane] = stack.length;
    const number = position === this.timeline.end ? "end" : String(position);
    return this.addRow(position, lane, stack.length, caption, number);
  }

  /**
   * @param {number} position
   * @param {number} lane
   * @param {number} depth
   * @param {Caption} caption
   * @param {string} number
   */
  addRow(position, lane, depth, caption, number) {
    const { timeline } = this;
    const cells = this.callsShown.map((_, each) => {
      const held = timeline.threadAt(each, position - 1).locks;
      return make("div", held.length > 0 ? "cell holding" : "cell");
    });
    const own = cells[lane];
    own.className += ` ${caption.look}`;
    own.append(jointed(caption.text));
    if (caption.source) own.append(make("div", "source", jointed(caption.source)));
    own.style.setProperty("--depth", String(depth));

    const row = make("div", "row", make("div", "number", number), ...cells);
    const cycleStart = timeline.trace.violation.cycle_start ?? Infinity;
    row.classList.toggle("cycle", position >= cycleStart && position < timeline.end);
    row.dataset.position = String(position);
    row.dataset.lane = String(lane);
    this.rows.append(row);
    return own;
  }

  /**
   * @param {number} position
   * @param {number} endLane whose row it is, at the end
   */
  select(position, endLane) {
    const isEnd = position === this.timeline.end;
    const cell = isEnd ? this.endCells[endLane] : (this.cellOf.get(position) ?? this.startCell);
    byId("rows").querySelector(".selected")?.classList.remove("selected");
    cell.parentElement?.classList.add("selected");
    if (isEnd) this.endCells[this.endCells.length - 1].scrollIntoView({ block: "nearest" });
    cell.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.arrows.drawCurrent(position);
  }
}
