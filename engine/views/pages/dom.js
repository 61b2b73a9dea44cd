// Small things that every page needs. All text goes in as text, never as markup.
const $ = (id) => document.getElementById(id);

function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const fill = (parent, ...children) => parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
const button = (label, onclick, className = "") => make("button", { type: "button", onclick, className }, label);
const soft = (...children) => make("span", "soft", ...children);
const note = (...children) => make("p", "note", ...children);
const bar = (share) => make("span", { className: "bar", style: `width: ${100 * share}%` });

// A group of buttons is one stop for Tab, and the arrow keys move within it.
// The function that is returned marks a button as chosen, without calling `choose`.
function choices(parent, buttons, choose, state = "aria-pressed") {
  const mark = (chosen) => buttons.forEach((button, n) => {
    button.setAttribute(state, n === chosen);
    button.tabIndex = n === Math.max(chosen, 0) ? 0 : -1;
  });
  buttons.forEach((button, n) => {
    button.onclick = () => {
      mark(n);
      choose(n);
    };
    button.onkeydown = (event) => {
      const moves = { ArrowLeft: n - 1, ArrowUp: n - 1, ArrowRight: n + 1, ArrowDown: n + 1, Home: 0, End: buttons.length - 1 };
      const next = buttons[moves[event.key]];
      if (!next) return;
      event.preventDefault();
      next.focus();
      next.click();
    };
  });
  const hadFocus = parent.contains(document.activeElement) && [...parent.children].indexOf(document.activeElement);
  parent.replaceChildren(...buttons);
  mark(-1);
  if (hadFocus !== false) buttons[hadFocus]?.focus({ preventScroll: true });
  return mark;
}

// Scroll a list, and nothing around it, until one of its rows is in view.
function keepInView(list, row) {
  list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, row.offsetTop + row.offsetHeight - list.clientHeight));
}

function onWidthChange(element, redraw) {
  let width = element.clientWidth;
  new ResizeObserver(() => {
    if (width !== element.clientWidth) requestAnimationFrame(redraw);
    width = element.clientWidth;
  }).observe(element);
}

function makeTabs(list) {
  const tabs = [...list.children];
  const show = (chosen) => tabs.forEach((tab, n) => ($(tab.getAttribute("aria-controls")).hidden = n !== chosen));
  choices(list, tabs, show, "aria-selected")(0);
}

const fixed = (value, digits) => value.toFixed(digits).replace("-", "−");
const signed = (value, digits = 1) => (value < 0 ? "" : "+") + fixed(value, digits);
const during = ({ start, end }) => `${Math.max(start, 0).toFixed(2)}–${end.toFixed(2)} s`;
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

// The reverse of `packed` in html.py.
function unpack(base64) {
  const stream = new Blob([bytes(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}
