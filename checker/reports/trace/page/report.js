// The list of scenarios, and its filter.

/**
 * What names a trace in an address. Its kind is left out if its scenario has no other.
 * @param {Entry} entry
 * @param {Story} story
 */
function fieldsOfTrace(entry, story) {
  return { scenario: entry.title, kind: entry.stories.length > 1 ? story.trace.violation.kind : "" };
}

class ScenarioList {
  /** @param {Entry[]} entries */
  constructor(entries) {
    const surprises = entries.filter((entry) => !entry.asExpected);
    const expected = entries.filter((entry) => entry.asExpected);
    this.rows = [...surprises, ...expected].map((entry) => this.rowOf(entry));
    this.scroll = 0;
    /** @type {?HTMLElement} */
    this.lastOpened = null;

    for (const row of this.rows) byId("entries").append(row);
    byId("tally").textContent = `${expected.length} of ${entries.length} as expected`;
    byId("tally").className = surprises.length === 0 ? "good" : "bad";
    byId("filter").oninput = () => replaceAddress(this.filter());
  }

  /** @param {Entry} entry */
  rowOf(entry) {
    const linkTo = (/** @type {Story} */ story, /** @type {string} */ text) => {
      const link = make("a", "", text);
      link.href = addressOf(fieldsOfTrace(entry, story));
      link.onclick = () => (this.lastOpened = link);
      return link;
    };
    const [first] = entry.stories;
    const title = first ? linkTo(first, entry.title) : entry.title;
    const verdict = make("span", entry.asExpected ? "good" : "bad", entry.verdict);
    const remark = make("div", "bad", entry.asExpected ? "" : "not as expected");
    const kinds = entry.stories.length > 1 ? entry.stories : [];
    const links = kinds.map((story) => make("div", "kind", linkTo(story, story.trace.violation.kind)));
    const [gist = "", ...rest] = entry.details;
    const lines = rest.map((line) => make("div", "faint", line));
    const details = make("details", "", make("summary", "", gist), ...lines);
    details.open = !entry.asExpected;
    return tableRow("", [title, ...links], [verdict, remark], [rest.length > 0 ? details : gist]);
  }

  // A row stays if it has every word. Returns the address of what is then shown.
  filter() {
    const typed = inputById("filter").value;
    const words = typed.toLowerCase().split(/\s+/);
    for (const row of this.rows) {
      const text = [...row.cells].map((cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
    byId("no-match").hidden = this.rows.some((row) => !row.hidden);
    const address = addressOf({ filter: typed });
    /** @type {HTMLAnchorElement} */ (byId("back")).href = address;
    return address;
  }

  /** @param {URLSearchParams} address */
  show(address) {
    inputById("filter").value = address.get("filter") ?? "";
    this.filter();
    const wanted = address.get("scenario");
    byId("not-here").textContent = wanted === null ? "" : `This page has no such trace of ${wanted}.`;
    if (!byId("report").hidden) return;
    byId("report").hidden = false;
    document.title = "lockcheck";
    this.lastOpened?.focus();
    scrollTo(0, this.scroll);
  }

  hide() {
    if (!byId("report").hidden) this.scroll = scrollY;
    byId("report").hidden = true;
  }
}
