// The grid of mixes: plain text fields that always end in an empty row.

const cellsOf = (row) => [...row.querySelectorAll("input")];

export function gridRows(form) {
  const rows = form.querySelectorAll(".grid tbody tr");
  return [...rows].map((row) => cellsOf(row).map((cell) => cell.value));
}

// A made-up cell lasts only as long as its row is named an example. What the user typed stays.
function dropExample(row) {
  for (const cell of row.querySelectorAll(".example")) {
    cell.value = "";
    cell.classList.remove("example");
  }
}

export function clearExamples(form) {
  for (const row of form.querySelectorAll(".grid tr:has(.example)")) {
    dropExample(row);
    if (cellsOf(row).every((cell) => !cell.value)) row.remove();
  }
}

function rowAfter(row) {
  if (!row.nextElementSibling) {
    row.after(row.cloneNode(true));
    for (const cell of cellsOf(row.nextElementSibling)) cell.value = "";
  }
  return row.nextElementSibling;
}

function edited(cell) {
  const row = cell.closest("tr");
  cell.classList.remove("example");
  if (cell === cellsOf(row)[0]) dropExample(row);
  rowAfter(row);
}

export function watchGrid(form, onChange) {
  const grid = form.querySelector(".grid");
  grid?.addEventListener("input", ({ target }) => edited(target));
  grid?.addEventListener("focusin", ({ target }) => target.select?.());
  grid?.addEventListener("keydown", (event) => {
    const row = event.target.closest("tr");
    const down = row?.nextElementSibling;
    const next = { Enter: down, ArrowDown: down, ArrowUp: row?.previousElementSibling }[event.key];
    if (!next) return;
    event.preventDefault();
    cellsOf(next)[event.target.parentElement.cellIndex].focus();
  });
  grid?.addEventListener("paste", (event) => {
    const text = event.clipboardData.getData("text/plain").replace(/[\r\n]+$/, "");
    if (!/[\t\n]/.test(text)) return;
    event.preventDefault();
    const first = event.target.parentElement.cellIndex;
    let row = event.target.closest("tr");
    const lines = text.split(/\r?\n/).map((line) => line.split("\t"));
    const hasNumber = (values) => values.some((value) => /^[\d\s.,%]*\d[\s%]*$/.test(value));
    const headed = !hasNumber(lines[0]) && lines.some(hasNumber);
    const wide = lines.some((values) => first + values.length > row.cells.length);
    if (headed || wide || lines.length > 500) {
      // What the grid cannot hold goes whole to the text field, which reads it by its headers.
      form.elements.lines.value = text;
      form.elements.way.value = "Text";
    } else {
      for (const values of lines) {
        dropExample(row);
        values.forEach((value, column) => (cellsOf(row)[first + column].value = value));
        row = rowAfter(row);
      }
    }
    onChange();
  });
}
