// The panel beside the lanes: the chosen step, and the threads and shared state just after it.

class Inspector {
  /**
   * @param {Timeline} timeline
   * @param {(position: number) => string} addressAt
   */
  constructor(timeline, addressAt) {
    this.timeline = timeline;
    this.addressAt = addressAt;
  }

  /**
   * @param {number} position
   * @param {?number} endLane the thread whose end was chosen
   */
  draw(position, endLane) {
    const { trace, end } = this.timeline;
    const step = this.timeline.stepAt(position);
    if (step) {
      byId("step-heading").textContent = `Step ${position}, by ${step.thread}`;
      byId("step").replaceChildren(...this.aboutStep(step));
    } else if (position === end && endLane !== null) {
      const own = trace.final.threads[endLane];
      byId("step-heading").textContent = `At the end, ${own.thread}`;
      const words = make("p", "", this.timeline.story.endWords[endLane]);
      byId("step").replaceChildren(words, ...this.source(own), ...this.calls(own));
    } else if (position === end) {
      byId("step-heading").textContent = "The violation";
      const message = make("p", "bad", ...this.withLinks(trace.violation.message));
      byId("step").replaceChildren(message, ...this.source(trace.violation));
    } else {
      byId("step-heading").textContent = "Before the first step";
      byId("step").replaceChildren();
    }
    const threads = trace.final.threads.map((_, lane) => this.threadRow(lane, position));
    byId("threads").replaceChildren(...threads);
    byId("state").replaceChildren(...this.stateRows(position));
    const marked = byId("state").querySelector(".changed, .touched");
    if (marked instanceof HTMLElement) {
      const view = byId("state-view");
      const least = marked.offsetTop + marked.offsetHeight - view.clientHeight;
      view.scrollTop = Math.min(Math.max(view.scrollTop, least), marked.offsetTop);
    }
  }

  /** @param {Step} step */
  aboutStep(step) {
    const order = make(
      "span",
      "faint",
      step.object !== null && step.order ? ` (${step.order})` : "",
    );
    const parts = [make("p", "", jointed(this.timeline.story.stepWords[step.step - 1]), order)];
    const write = this.timeline.stepAt(step.reads_from);
    const missed = this.timeline.stepAt(step.missed);
    if (write) {
      const verb = this.timeline.isWakeup(step) ? "Woken by " : "Reads from ";
      parts.push(make("p", "", verb, this.link(write), `, by ${write.thread}`));
    } else if (step.read !== undefined) {
      parts.push(make("p", "", "Reads the initial value"));
    }
    const passed = this.timeline.stepAt(step.passed);
    if (passed) parts.push(make("p", "bad", "Early: it passes ", this.link(passed)));
    if (missed) {
      const wrote = `, where ${missed.thread} wrote ${missed.written}`;
      const why = step.buffered ? ", which is still in its store buffer" : "";
      parts.push(make("p", "bad", "Stale: it misses ", this.link(missed), wrote, why));
    }
    const roles = this.rolesOf(step).map((role) => make("p", "bad", ...this.withLinks(role)));
    return [...parts, ...roles, ...this.source(step), ...this.calls(step)];
  }

  /**
   * What it has to do with the violation.
   * @param {Step} step
   */
  rolesOf({ step }) {
    const { violation, cause, steps } = this.timeline.trace;
    const roles = steps
      .filter((each) => each.missed === step)
      .map((each) => `Missed by step ${each.step}`);
    if (violation.steps?.includes(step)) {
      const other = violation.steps.find((each) => each !== step);
      roles.push(`Races with step ${other}: nothing orders the two`);
    }
    if (step >= (violation.cycle_start ?? Infinity)) {
      roles.push(`In the cycle: steps ${violation.cycle_start} to ${steps.length} repeat for ever`);
    }
    if (step === cause.step) roles.push("Decides: until here the run could still have passed");
    if (step === cause.rival?.step)
      roles.push(`It could have passed with this before step ${cause.step}`);
    for (const { after, before } of cause.barriers?.flat() ?? []) {
      if (step === after || step === before)
        roles.push(`A barrier is missing between steps ${after} and ${before}`);
    }
    return roles;
  }

  /** @param {Operation} operation */
  calls(operation) {
    return operation.stack.map((call) => make("div", "faint", `in ${call}`)).reverse();
  }

  /**
   * @param {Step} step
   * @param {string} text
   */
  link(step, text = `step ${step.step}`) {
    const link = make("a", "", text);
    link.href = this.addressAt(step.step);
    return link;
  }

  /**
   * Each step's number in it becomes a link.
   * @param {string} text
   */
  withLinks(text) {
    return text.split(/(?<=\b[Ss]teps? |\bsteps \d+ (?:and|to) )(\d+)/).map((part, at) => {
      const step = at % 2 === 1 ? this.timeline.stepAt(Number(part)) : undefined;
      return step ? this.link(step, part) : part;
    });
  }

  /** @param {{file: string, line: number}} at */
  source(at) {
    if (at.line === 0) return [];
    const place = make("span", "faint", `${at.file}:${at.line}`);
    const text = this.timeline.sourceText(at);
    return [make("p", "", make("code", "", place, text === undefined ? "" : `\n${text}`))];
  }

  /**
   * @param {number} lane
   * @param {number} position
   */
  threadRow(lane, position) {
    const { trace, story } = this.timeline;
    const now = this.timeline.threadAt(lane, position);
    const call = now.stack[now.stack.length - (now.entered ?? 0) - 1];
    let doing = call === undefined ? "" : `in ${call}`;
    if (this.timeline.hasReachedItsEnd(lane, position)) doing = story.endWords[lane];
    const holds = now.locks.map((hold) =>
      make("div", "holds", `holds ${hold.lock} (${hold.mode})`),
    );
    return tableRow("", [trace.final.threads[lane].thread], [jointed(doing), ...holds]);
  }

  /**
   * The objects that the trace touches come first.
   * @param {number} position
   */
  stateRows(position) {
    const { timeline } = this;
    const touched = timeline.stepAt(position)?.object;
    const rows = timeline.trace.final.objects.map((object) => {
      const before = timeline.valueAt(object, position - 1);
      const value = timeline.valueAt(object, position);
      const shown = object.stands_for ? `state of ${object.stands_for}` : object.name;
      const name = [jointed(shown), make("span", "faint", object.kind === "ghost" ? " (ghost)" : "")];
      if (before !== value)
        return tableRow("changed", name, [make("del", "", jointed(before)), " ", jointed(value)]);
      const look = timeline.touchedObjects.has(object.name) ? "" : "faint";
      return tableRow(object.name === touched ? "touched" : look, name, [jointed(value)]);
    });
    return rows.sort((a, b) => Number(a.className === "faint") - Number(b.className === "faint"));
  }
}
