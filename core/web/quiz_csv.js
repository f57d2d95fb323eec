// CSV files of answers. An answer is a row of COLUMNS, and a sitting is one attempt by one person.
const COLUMNS = ["Sitting", "Name", "Group", "Speaker", "Clip", "Answer"];

// An apostrophe stops a spreadsheet from evaluating a cell. Spreadsheets may trim white space
// first, and may split a cell at a semicolon or a tab, depending on the locale.
const FORMULA_START = /([;\t\r\n]|^)(?=[\s\p{Cf}]*[=+\-@＝＋－＠]|')/gu;
const FORMULA_ESCAPE = /([;\t\r\n]|^)'/g;

function formatCsv(rows) {
  const quote = (text) => (/[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
  const formatCell = (text) => quote(text.replace(FORMULA_START, "$1'"));
  return "\ufeff" + rows.map((row) => row.map(formatCell).join(",") + "\r\n").join("");
}

// Return the rows below the COLUMNS header. A spreadsheet may have changed the separator.
function parseAnswerRows(text) {
  const separator = text.match(/Sitting"?([,;\t])/)?.[1] ?? ",";
  const cellPattern = new RegExp(`(?:^|${separator})(?:"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  const parseCell = ([, quoted, unquoted]) =>
    (quoted?.replaceAll('""', '"') ?? unquoted).replace(FORMULA_ESCAPE, "$1");
  const rows = text.split(/\r\n?|\n/).map((line) => [...line.matchAll(cellPattern)].map(parseCell));
  const headerIndex = rows.findIndex((row) => row[0] === COLUMNS[0]);
  return rows.slice(headerIndex + 1).map((row) => row.slice(0, COLUMNS.length));
}
