// Every name reaches the page through these, as a text node, and never as markup.

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`the page has no #${id}`);
  return found;
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} className
 * @param {(Node | string)[][]} cells
 */
function tableRow(className, ...cells) {
  return make("tr", className, ...cells.map((cell) => make("td", "", ...cell)));
}

/**
 * A long name or value breaks at its joints, and never after the minus of "->" or "-FLAG".
 * @param {string} text
 */
function jointed(text) {
  const pieces = text.split(/(-\S|\|)|(?=\.[a-z])/i).filter(Boolean);
  const nodes = pieces.flatMap((piece) => {
    if (piece.startsWith(".")) return [make("wbr", ""), piece];
    if (piece === "|" || piece === "->") return [make("span", "whole", piece), make("wbr", "")];
    return [/^-\S$/.test(piece) ? make("span", "whole", piece) : piece];
  });
  return make("span", "", ...nodes);
}
