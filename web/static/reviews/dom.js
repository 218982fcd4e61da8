/** Children that are strings become text nodes, so nobody's words are ever read as HTML. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") place(element, value);
    else if (name.startsWith("aria-")) element.setAttribute(name, value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  element.classList.add(...classes);
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

export function place(element, style) {
  for (const [name, value] of Object.entries(style)) element.style.setProperty(name, value);
}

export const kbd = (key) => h("kbd", {}, key);
export const button = (label, key, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, label, key && [" ", kbd(key)]);
