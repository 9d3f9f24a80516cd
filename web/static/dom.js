// Every node is made here, from text, so nothing that is shown can be markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | EventListener | undefined>} attributes `onclick` and the like take listeners
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {HTMLElement} E
 * @param {E} element
 * @param {Record<string, string | number>} variables CSS variables, without their dashes
 */
export function styled(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, String(value));
  return element;
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @param {string} name @param {string[]} values @param {string | null} [chosen] */
export const select = (name, values, chosen) =>
  h("select", { name }, values.map((value) => h("option", { value, selected: value === chosen }, value || "any")));

/** @param {(values: Record<string, string>) => void} submit @param {string} className @param {...(Child | Child[])} children */
export function form(submit, className, ...children) {
  const element = h("form", { class: className }, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    submit(Object.fromEntries([...new FormData(element)].map(([name, value]) => [name, String(value).trim()])));
  });
  return element;
}

/** @param {string} title @param {Child} subtitle @param {...Child} tools */
export const heading = (title, subtitle, ...tools) =>
  h("header", { class: "heading" }, h("div", {}, h("h1", {}, title), subtitle && h("p", {}, subtitle)), ...tools);

/** @param {string} text */
export const quiet = (text) => h("p", { class: "quiet" }, text);

/** @param {unknown} error */
export const problem = (error) => h("p", { class: "problem", role: "alert" }, error instanceof Error ? error.message : String(error));

/** @param {string} title @param {...(Child | Child[])} children */
export function dialog(title, ...children) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() },
    h("header", {}, h("h2", {}, title), h("button", { onclick: () => element.close() }, "Close")), ...children);
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {Record<string, Child | Child[]>} facts those that are empty are left out */
export const factList = (facts) =>
  h("dl", { class: "facts" }, Object.entries(facts).map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))));
