// One trace on the screen, and the keys and buttons that move through it.

class Viewer {
  /**
   * @param {Entry} entry
   * @param {Story} story
   */
  constructor(entry, story) {
    this.entry = entry;
    this.timeline = new Timeline(story);
    this.inspector = new Inspector(this.timeline, (position) => this.addressAt(position));
    this.position = this.timeline.end;
    /** @type {?Lanes} */
    this.lanes = null;
    /** @type {?number} With key steps only: the one other step that has a row, or 0. */
    this.alsoShown = null;

    const { scenario, violation } = story.trace;
    const params = Object.entries(scenario.params).map(([name, value]) => `${name}=${value}`);
    document.title = `${violation.kind}: ${entry.title}`;
    byId("kind").textContent = violation.kind;
    byId("title").textContent = entry.title;
    byId("scenario").replaceChildren(
      make("div", "", scenario.description ?? ""),
      make("code", "faint", [scenario.model, scenario.memory_model, ...params].join(" ")),
    );
    byId("rerun").textContent = story.rerun;
    inputById("slider").max = String(this.timeline.end);
    this.connect();
  }

  /** @param {number} position */
  addressAt(position) {
    return addressOf({
      ...fieldsOfTrace(this.entry, this.timeline.story),
      step: position === this.timeline.end ? "" : String(position),
      only: inputById("key-only").checked ? "key" : "",
    });
  }

  /** @param {URLSearchParams} address */
  show(address) {
    inputById("key-only").checked = address.get("only") === "key";
    const step = Number.parseInt(address.get("step") ?? "");
    this.drawSummary();
    this.goTo(Number.isNaN(step) ? this.timeline.end : step);
    byId("lanes").focus();
  }

  drawSummary() {
    byId("summary").replaceChildren(...this.inspector.withLinks(this.timeline.story.summary));
  }

  connect() {
    byId("first").onclick = () => this.goTo(0);
    byId("previous").onclick = () => this.move(-1, inputById("key-only").checked);
    byId("next").onclick = () => this.move(1, inputById("key-only").checked);
    byId("last").onclick = () => this.goTo(this.timeline.end);
    byId("slider").oninput = () => this.goTo(inputById("slider").valueAsNumber);
    byId("key-only").onchange = () => {
      this.drawSummary();
      this.goTo(this.position);
    };
    window.onresize = () => {
      this.lanes?.arrows.drawAll();
      this.lanes?.arrows.drawCurrent(this.position);
    };
    byId("rows").onclick = (event) => {
      const row = /** @type {Element} */ (event.target).closest(".row");
      // A drag that selects text ends in a click too.
      if (!(row instanceof HTMLElement) || getSelection()?.isCollapsed === false) return;
      this.goTo(Number(row.dataset.position), Number(row.dataset.lane));
    };
    document.onkeydown = (event) => {
      const action = this.actionOf(event.key);
      const isModified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
      if (!action || byId("viewer").hidden || isModified) return;
      event.preventDefault();
      action();
    };
  }

  /** @param {string} key */
  actionOf(key) {
    const pressing = (/** @type {string} */ id) => () => byId(id).click();
    const step = this.timeline.stepAt(this.position);
    const lastStale = [...this.timeline.trace.steps].reverse().find((each) => each.missed);
    const page = 10;
    return new Map([
      ["ArrowUp", pressing("previous")],
      ["k", pressing("previous")],
      ["ArrowDown", pressing("next")],
      ["j", pressing("next")],
      ["Home", pressing("first")],
      ["End", pressing("last")],
      ["f", pressing("key-only")],
      ["ArrowLeft", () => this.move(-1, true)],
      ["ArrowRight", () => this.move(1, true)],
      ["PageUp", () => this.goTo(this.position - page)],
      ["PageDown", () => this.goTo(this.position + page)],
      ["w", () => this.goTo(step?.reads_from ?? this.position)],
      ["m", () => this.goTo(step?.missed ?? lastStale?.missed ?? this.position)],
    ]).get(key);
  }

  /**
   * @param {1 | -1} direction
   * @param {boolean} toKeyStep
   */
  move(direction, toKeyStep) {
    const { keySteps } = this.timeline;
    let position = this.position + direction;
    while (toKeyStep && this.timeline.stepAt(position) && !keySteps.has(position))
      position += direction;
    this.goTo(position);
  }

  // They are made again only if other rows are wanted.
  currentLanes() {
    const { keySteps } = this.timeline;
    const isExtra = this.timeline.stepAt(this.position) && !keySteps.has(this.position);
    const alsoShown = inputById("key-only").checked ? (isExtra ? this.position : 0) : null;
    if (this.lanes && alsoShown === this.alsoShown) return this.lanes;
    this.alsoShown = alsoShown;
    const isShown = (/** @type {number} */ step) =>
      alsoShown === null || step === alsoShown || keySteps.has(step);
    return (this.lanes = new Lanes(this.timeline, isShown));
  }

  /**
   * @param {number} position
   * @param {?number} lane whose end is meant, if that is the position
   */
  goTo(position, lane = null) {
    const { end, trace } = this.timeline;
    this.position = Math.min(Math.max(position, 0), end);
    inputById("slider").value = String(this.position);
    byId("position").textContent =
      this.position === end ? `end of ${end - 1} steps` : `step ${this.position} of ${end - 1}`;
    const stopped = trace.final.threads.findIndex(
      (each) => each.file === trace.violation.file && each.line === trace.violation.line,
    );
    this.currentLanes().select(this.position, lane ?? Math.max(stopped, 0));
    this.inspector.draw(this.position, lane);
    replaceAddress(this.addressAt(this.position));
  }
}
