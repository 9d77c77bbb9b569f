// The grid of mixes: plain text fields that always end in an empty row.

const cellsOf = (row) => [...row.querySelectorAll("input")];

export function gridRows(form) {
  const rows = form.querySelectorAll(".grid tbody tr");
  return [...rows].map((row) => cellsOf(row).map((cell) => cell.value));
}

// A row that the user has typed in is theirs, and stays.
export function clearExamples(form) {
  for (const row of form.querySelectorAll(".grid tr.example")) row.remove();
}

function rowAfter(row) {
  if (!row.nextElementSibling) {
    row.after(row.cloneNode(true));
    for (const cell of cellsOf(row.nextElementSibling)) cell.value = "";
  }
  return row.nextElementSibling;
}

function edited(row) {
  row.classList.remove("example");
  return rowAfter(row);
}

export function watchGrid(form, onChange) {
  const grid = form.querySelector(".grid");
  grid?.addEventListener("input", ({ target }) => edited(target.closest("tr")));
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
    if (lines.some((values) => first + values.length > row.cells.length) || lines.length > 500) {
      // What the grid cannot hold goes whole to the text field, which reads it by its headers.
      form.elements.lines.value = text;
      form.elements.way.value = "Text";
    } else {
      for (const values of lines) {
        values.forEach((value, column) => (cellsOf(row)[first + column].value = value));
        row = edited(row);
      }
    }
    onChange();
  });
}
