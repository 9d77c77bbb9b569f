// Each tab is a form. Every event sends all of its fields, so that nothing typed can be missed,
// and every reply brings the whole page that follows from them.

import { save } from "./files.js";
import { clearExamples, gridRows, watchGrid } from "./grid.js";

const PAUSE_MS = 350; // of typing, before the result follows
const forms = [...document.querySelectorAll("form[data-tab]")];
const tabs = [...document.querySelectorAll("[role=tab]")];
const states = new Map(forms.map((form) => [form, { serial: 0, slots: {}, typed: new Map() }]));
const fieldsOf = (place) => [...place.querySelectorAll("[name]:not([type=file])")];
const isBox = (field) => field.type === "checkbox" || field.type === "radio";
const keyOf = (field) => (isBox(field) ? `${field.name} ${field.value}` : field.name);

function valuesOf(form) {
  const values = { grid: gridRows(form) };
  for (const field of fieldsOf(form)) {
    if (field.type === "checkbox") {
      values[field.name] ??= [];
      if (field.checked) values[field.name].push(field.value);
    } else if (field.type !== "radio" || field.checked) {
      values[field.name] = field.value;
    }
  }
  return values;
}

function send(form, action = "", value = "") {
  const state = states.get(form);
  clearTimeout(state.timer);
  state.timer = null;
  form.ariaBusy = "true";
  const event = { values: valuesOf(form), action, value, serial: ++state.serial };
  Shiny.setInputValue(`${form.dataset.tab}-event`, event, { priority: "event" });
}

function changed(form, pause) {
  const state = states.get(form);
  form.ariaBusy = "true";
  form.querySelector(".status").replaceChildren();
  clearTimeout(state.timer);
  state.timer = setTimeout(() => send(form), pause);
}

// A slot is replaced only if it differs, and its fields get back what the user chose.
function fill(form, slots) {
  const state = states.get(form);
  for (const slot of form.querySelectorAll("[data-slot]")) {
    const html = slots[slot.dataset.slot] ?? "";
    if (html === (state.slots[slot.dataset.slot] ?? "")) continue;
    state.slots[slot.dataset.slot] = html;
    const focused = slot.contains(document.activeElement) && document.activeElement.name;
    const title = (fold) => fold.firstElementChild.textContent;
    const open = new Set([...slot.querySelectorAll("details[open]")].map(title));
    slot.innerHTML = html;
    if (slot.dataset.slot !== "history") {
      for (const fold of slot.querySelectorAll("details")) fold.open = open.has(title(fold));
    }
    for (const field of fieldsOf(slot)) {
      if (field.name === focused) field.focus({ preventScroll: true });
      if (!state.typed.has(keyOf(field))) continue;
      const [before, typed] = [field.value, state.typed.get(keyOf(field))];
      const unchanged = isBox(field) ? field.checked === typed : before === typed;
      field[isBox(field) ? "checked" : "value"] = typed;
      if (field.selectedIndex === -1) field.value = before;
      else if (!unchanged) state.restored = true;
    }
  }
}

function showWork(form, working) {
  const bar = form.querySelector(".working");
  bar.hidden = !working;
  bar.firstElementChild.textContent = "Working…";
  bar.querySelector("progress").removeAttribute("value");
  for (const button of form.querySelectorAll("[data-action]")) {
    if (["compare", "save", "view"].includes(button.dataset.action)) button.disabled = working;
  }
}

// A field whose answer is one section of a long result brings that section into sight.
function settle(form) {
  const state = states.get(form);
  const sections = [...form.querySelectorAll("[data-follows]")];
  sections.find((section) => section.dataset.follows === state.last)?.scrollIntoView();
  state.last = null;
  form.ariaBusy = "false";
}

function receive(reply) {
  const form = forms.find((each) => each.dataset.tab === reply.tab);
  const state = states.get(form);
  if (reply.clear) {
    form.reset();
    state.typed.clear();
  }
  if (reply.slots) fill(form, reply.slots);
  if (typeof reply.status === "string") {
    form.querySelector(".status").innerHTML = reply.status;
    form.querySelector("main").scrollTop = 0;
  }
  if ("working" in reply) showWork(form, reply.working);
  if (reply.progress) {
    form.querySelector(".working span").textContent = `${reply.progress[0]}…`;
    form.querySelector(".working progress").value = reply.progress[1];
  }
  if (reply.file) save(...reply.file);
  if (reply.slots) state.answered = reply.serial ?? state.answered;
  if (!reply.slots || state.answered !== state.serial || state.timer) return;
  // A field that came back with its old choice may not have been among those sent.
  if (state.restored) send(form);
  else settle(form);
  state.restored = false;
}

for (const form of forms) {
  watchGrid(form, () => changed(form, PAUSE_MS));
  form.addEventListener("submit", (event) => event.preventDefault());
  form.addEventListener("input", ({ target }) => {
    if (target.type === "file") return;
    const value = isBox(target) ? target.checked : target.value;
    if (target.name) states.get(form).typed.set(keyOf(target), value);
    states.get(form).last = target.name;
    changed(form, target.matches("[type=text], textarea") ? PAUSE_MS : 0);
  });
  form.addEventListener("click", ({ target, detail }) => {
    const { action, value } = target.closest("[data-action]")?.dataset ?? {};
    if (!action || detail > 1) return; // a double click is one click
    if (action === "stop") {
      Shiny.setInputValue(`${form.dataset.tab}-stop`, true, { priority: "event" });
    } else if (action === "clear") {
      clearExamples(form);
      changed(form, 0);
    } else {
      send(form, action, value);
    }
  });
}

// A tab is drawn when it comes into sight, since another may have changed the records.
function show(name) {
  for (const tab of tabs) tab.ariaSelected = tab.value === name;
  for (const form of forms) form.hidden = form.dataset.tab !== name;
  send(forms.find((form) => !form.hidden));
}

for (const tab of tabs) tab.addEventListener("click", () => show(tab.value));
$(document).on("shiny:inputchanged", ({ inputType, el }) => {
  if (inputType === "shiny.fileupload") el.form.ariaBusy = "true";
});
$(document).on("shiny:disconnected", () => document.body.classList.add("stopped"));
Shiny.addCustomMessageHandler("mixlife", receive);
Shiny.initializedPromise.then(() => show(tabs[0].value));
