// What html.cpp puts in the page, and what follows from it at any step.

/**
 * @typedef {{lock: string, mode: string}} Hold
 * @typedef {{thread: string, op: string, action: string, object: ?string, stack: string[],
 *   entered?: number, file: string, line: number, locks: Hold[], remarks?: string[]}} Operation
 * @typedef {Operation & {step: number, order?: string, read?: string, written?: string,
 *   reads_from?: number, missed?: number, buffered?: boolean, passes?: string[], passed?: number}} Step
 * @typedef {Operation & {status: string}} ThreadEnd
 * @typedef {{name: string, kind: string, initial: string, stands_for?: string,
 *   write_order?: number[]}} SharedObject
 * @typedef {object} Trace
 * @property {{description?: string, model: string, memory_model: string, params: object}} scenario
 * @property {{kind: string, message: string, file: string, line: number, steps?: number[],
 *   cycle_start?: number}} violation
 * @property {{step?: number, rival?: {step?: number}, barriers?: {after: number, before: number}[][]}}
 *   cause
 * @property {Record<string, Record<string, string>>} source
 * @property {Step[]} steps
 * @property {{objects: SharedObject[], threads: ThreadEnd[]}} final
 * @typedef {{summary: string, rerun: string, stepWords: string[], endWords: string[],
 *   keySteps: number[], trace: Trace}} Story
 * @typedef {{title: string, verdict: string, asExpected: boolean, details: string[],
 *   stories: Story[]}} Entry
 * @typedef {{isReport: boolean, entries: Entry[]}} PageData
 */

/**
 * The place of the first item that passes a test which every later one passes too.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} passes
 */
function firstPassing(items, passes) {
  let low = 0;
  for (let high = items.length; low < high;) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}

// A position is a step's number. 0 is before the first step, and `end` is after the last.
class Timeline {
  /** @param {Story} story */
  constructor(story) {
    this.story = story;
    this.trace = story.trace;
    this.end = this.trace.steps.length + 1;
    this.keySteps = new Set(story.keySteps);
    this.touchedObjects = new Set(this.trace.steps.map((step) => step.object));
    this.objects = new Map(this.trace.final.objects.map((object) => [object.name, object]));
    this.lanes = new Map(this.trace.final.threads.map((end, lane) => [end.thread, lane]));
    /** @type {Step[][]} Less those that go early, at which a thread never stands. */
    this.stepsByLane = this.trace.final.threads.map(() => []);
    /** @type {Map<?string, Step[]>} The writes that became an object's newest. */
    this.newestWrites = new Map(this.trace.final.objects.map((object) => [object.name, []]));

    /** @type {Map<number, number>} */
    const places = new Map();
    for (const object of this.trace.final.objects) {
      object.write_order?.forEach((write, place) => places.set(write, place));
    }
    const age = (/** @type {Step} */ write) => places.get(write.step) ?? write.step;
    for (const step of this.trace.steps) {
      if (!step.passes) this.stepsByLane[this.laneOf(step)].push(step);
      const writes = this.newestWrites.get(step.object);
      if (!writes || step.written === undefined) continue;
      if (writes.length === 0 || age(step) > age(writes[writes.length - 1])) writes.push(step);
    }
  }

  /** @param {Operation} operation */
  laneOf(operation) {
    return this.lanes.get(operation.thread) ?? 0;
  }

  /**
   * @param {number | undefined} position
   * @returns {Step | undefined}
   */
  stepAt(position) {
    return this.trace.steps[(position ?? 0) - 1];
  }

  /**
   * @param {SharedObject} object
   * @param {number} position
   */
  valueAt(object, position) {
    const writes = this.newestWrites.get(object.name) ?? [];
    const write = writes[firstPassing(writes, (step) => step.step > position) - 1];
    return write?.written ?? object.initial;
  }

  /**
   * The operation that a thread stands at once that step is over.
   * @param {number} lane
   * @param {number} position
   * @returns {Operation}
   */
  threadAt(lane, position) {
    const steps = this.stepsByLane[lane];
    const next = steps[firstPassing(steps, (step) => step.step > position)];
    return next ?? this.trace.final.threads[lane];
  }

  /**
   * Whether what the trace ends with is true of a thread by then. Whether it waits or runs turns
   * on the others, so that is known only after the last step.
   * @param {number} lane
   * @param {number} position
   */
  hasReachedItsEnd(lane, position) {
    const end = this.trace.final.threads[lane];
    if (this.threadAt(lane, position) !== end) return false;
    return position >= this.end - 1 || ["done", "failed", "idle"].includes(end.status);
  }

  /** @param {Step} step */
  isWakeup(step) {
    return step.action === "wait" && this.objects.get(step.object ?? "")?.kind === "semaphore";
  }

  /** @param {{file: string, line: number}} at */
  sourceText(at) {
    const text = this.trace.source[at.file]?.[at.line];
    return typeof text === "string" ? text : undefined;
  }
}
