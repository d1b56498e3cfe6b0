// Shows what the address names: the list of scenarios, or one trace.

/** @type {PageData} */
const page = JSON.parse(byId("data").textContent ?? "");
const list = new ScenarioList(page.entries);
/** @type {?Viewer} */
let viewer = null;

/** @param {URLSearchParams} address */
function entryNamed(address) {
  if (!page.isReport) return page.entries[0];
  const number = Number(/^#trace-(\d+)$/.exec(location.hash)?.[1]);
  return page.entries[number - 1] ?? page.entries.find((each) => each.title === address.get("scenario"));
}

function showAddress() {
  const address = readAddress();
  const entry = entryNamed(address);
  const kind = address.get("kind");
  const story = entry?.stories.find((each) => kind === null || each.trace.violation.kind === kind);
  byId("back").hidden = !page.isReport;
  if (!entry || !story) {
    byId("viewer").hidden = true;
    viewer = null;
    list.show(address);
    return;
  }
  list.hide();
  byId("viewer").hidden = false;
  if (viewer?.timeline.story !== story) viewer = new Viewer(entry, story);
  viewer.show(address);
}

history.scrollRestoration = "manual";
window.onhashchange = showAddress;
document.addEventListener("click", flushAddress, true);
showAddress();
