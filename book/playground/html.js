/* exported button, html */

/** A new element. A name with a hyphen is an attribute, and any other a property. */
function html(tag, properties = {}, ...children) {
  const node = document.createElement(tag);
  // Or after Back a browser would refill the field, unknown to the playground.
  if ("autocomplete" in node) node.autocomplete = "off";
  for (const [name, value] of Object.entries(properties)) {
    if (name.includes("-")) node.setAttribute(name, value);
    else node[name] = value;
  }
  node.append(...children);
  return node;
}

const button = (text, onclick) => html("button", { type: "button", onclick }, text);
