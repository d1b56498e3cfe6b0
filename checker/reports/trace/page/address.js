// What the page shows is kept after the # of its address, so that a link and a reload show the same.

// Browsers refuse a page that rewrites its address as fast as a held key repeats.
const ADDRESS_PAUSE_MS = 120;

/** @type {?string} What is still to be written. */
let pendingAddress = null;
let addressIsPaused = false;

function readAddress() {
  pendingAddress = null;
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {Record<string, string>} fields those that are empty are left out */
function addressOf(fields) {
  return `#${new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== ""))}`;
}

/**
 * It adds nothing to the browser's history.
 * @param {?string} address
 */
function replaceAddress(address) {
  pendingAddress = address;
  if (addressIsPaused || address === null) return;
  flushAddress();
  addressIsPaused = true;
  setTimeout(() => {
    addressIsPaused = false;
    replaceAddress(pendingAddress);
  }, ADDRESS_PAUSE_MS);
}

function flushAddress() {
  if (pendingAddress !== null) history.replaceState(null, "", pendingAddress);
  pendingAddress = null;
}
