// The page's screens: start, one round at a time, the score, and the class's results.
const getElement = (id) => document.getElementById(id);

// { id, name, roundIndex, rounds: [{ index, clips, choices }] }. `index` refers to `test.rounds`,
// `clips` are the true labels in display order, and `choices` the label chosen for each, or null.
let sitting = loadSitting();

function createElement(tag, properties, children = []) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

function shuffleItems(items) {
  const keyedItems = items.map((item) => [Math.random(), item]);
  return keyedItems.sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function showScreen(sectionId, focusId) {
  for (const id of ["start", "round", "finish"]) getElement(id).hidden = id !== sectionId;
  getElement("teacher").hidden = sectionId === "round";
  if (sectionId !== "round") getElement("clips").replaceChildren();
  getElement(focusId).focus({ preventScroll: true });
  scrollTo(0, 0);
}

function showCurrentScreen() {
  if (!sitting) {
    getElement("name").value = "";
    updateRetakeHint();
    showScreen("start", "name");
  } else if (sitting.roundIndex < sitting.rounds.length) {
    showRound(sitting.rounds[sitting.roundIndex]);
  } else {
    const answers = listSittingAnswers();
    getElement("score").textContent = `${sitting.name}: ${countCorrect(answers)} / ${answers.length}`;
    showScreen("finish", "score");
  }
  showResults();
}

function showRound({ index, clips, choices }) {
  const { labels, videos } = test.rounds[index];
  const figures = clips.map((clip, clipIndex) => {
    const src = `data:video/mp4;base64,${videos[labels.indexOf(clip)]}`;
    const video = createElement("video", { src, muted: true, loop: true, autoplay: true, playsInline: true });
    video.onclick = () => (video.paused ? video.play() : video.pause());
    const buttons = labels.map((label) =>
      createElement("button", { textContent: label, onclick: () => chooseLabel(clipIndex, label) }),
    );
    const ariaLabel = `Clip ${clipIndex + 1}`;
    return createElement("figure", { ariaLabel }, [video, createElement("figcaption", {}, buttons)]);
  });

  function chooseLabel(clipIndex, label) {
    if (choices.includes(label)) choices[choices.indexOf(label)] = null;
    choices[clipIndex] = label;
    storeSitting(sitting);
    updateButtons();
  }

  function updateButtons() {
    figures.forEach((figure, clipIndex) => {
      figure.querySelectorAll("button").forEach((button, labelIndex) => {
        button.setAttribute("aria-pressed", choices[clipIndex] === labels[labelIndex]);
        button.classList.toggle("used", choices.includes(labels[labelIndex]));
      });
    });
    getElement("next").disabled = choices.includes(null);
  }

  getElement("progress").textContent = `${sitting.roundIndex + 1} / ${sitting.rounds.length}`;
  getElement("clips").replaceChildren(...figures);
  updateButtons();
  updatePlaybackRate();
  showScreen("round", "progress");
}

function updatePlaybackRate() {
  for (const video of document.querySelectorAll("video")) {
    video.defaultPlaybackRate = video.playbackRate = getElement("slow").checked ? 0.5 : 1;
  }
}

function startSitting(name) {
  const rounds = test.rounds.map(({ labels }, index) => {
    return { index, clips: shuffleItems(labels), choices: labels.map(() => null) };
  });
  sitting = { id: createSittingId(), name, roundIndex: 0, rounds: shuffleItems(rounds) };
  storeSitting(sitting);
  showCurrentScreen();
}

function finishRound() {
  if (++sitting.roundIndex === sitting.rounds.length) addAnswers(listSittingAnswers());
  storeSitting(sitting);
  showCurrentScreen();
}

function endSitting() {
  deleteSitting();
  sitting = null;
  showCurrentScreen();
}

function listSittingAnswers() {
  return sitting.rounds.flatMap(({ index, clips, choices }) => {
    const { group, speaker, labels } = test.rounds[index];
    const getChoice = (clip) => choices[clips.indexOf(clip)];
    return labels.map((clip) => [sitting.id, sitting.name, String(group), speaker, clip, getChoice(clip)]);
  });
}

const countCorrect = (answers) => answers.filter(([, , , , clip, choice]) => clip === choice).length;
const foldName = (name) => name.normalize("NFKC").trim().replace(/\s+/g, " ").toLowerCase();

// Return folded name -> { name, sittingIds }, with each person's sittings from first to last.
function groupSittingsByPerson(answers) {
  const people = new Map();
  for (const [sittingId, name] of new Map(answers.map((answer) => answer.slice(0, 2)))) {
    if (!people.has(foldName(name))) people.set(foldName(name), { name, sittingIds: [] });
    people.get(foldName(name)).sittingIds.push(sittingId);
  }
  // Sittings of version 0.1 have no time, and keep the order in which they were stored.
  const getSortKey = (sittingId) => (sittingId.startsWith("t") ? sittingId : "");
  const compareIds = (a, b) => (getSortKey(a) > getSortKey(b)) - (getSortKey(a) < getSortKey(b));
  for (const { sittingIds } of people.values()) sittingIds.sort(compareIds);
  return people;
}

// Return the paper's table 2: for each group and speaker, the fraction of people who identified
// each clip. Only a person's last sitting counts.
function computeAccuracyTable(allAnswers) {
  const people = [...groupSittingsByPerson(allAnswers).values()];
  const lastSittingIds = new Set(people.map(({ sittingIds }) => sittingIds.pop()));
  const answers = allAnswers.filter(([sittingId]) => lastSittingIds.has(sittingId));
  const formatAccuracy = (rows) => (rows.length ? (countCorrect(rows) / rows.length).toFixed(2) : "");
  return test.rounds.flatMap(({ group, speaker, labels }, index) => {
    const roundAnswers = answers.filter((row) => row[2] === String(group) && row[3] === speaker);
    const accuracies = labels.map((label) => formatAccuracy(roundAnswers.filter((row) => row[4] === label)));
    const startsGroup = test.rounds[index - 1]?.group !== group;
    const header = startsGroup ? [[`Test group ${group}`], ["Speaker", ...labels, "Mean"]] : [];
    return [...header, [speaker, ...accuracies, formatAccuracy(roundAnswers)]];
  });
}

function showResults() {
  const answers = loadAnswers();
  const people = [...groupSittingsByPerson(answers).values()];
  const names = people.map(({ name, sittingIds: { length } }) => (length > 1 ? `${name} (×${length})` : name));
  getElement("people").textContent = `People 人数: ${people.length}. ${names.join(", ")}`;
  getElement("retake-note").hidden = people.every(({ sittingIds }) => sittingIds.length === 1);
  getElement("legacy-note").hidden = !answers.length || Boolean(readValue(ANSWERS_KEY));
  getElement("storage-warning").hidden = !unstoredValues.size;
  const rows = computeAccuracyTable(answers).map((cells) => {
    const colSpan = cells.length === 1 ? 3 : 1;
    const elements = cells.map((textContent) => createElement("td", { textContent, colSpan }));
    return createElement("tr", { className: cells.length === 1 ? "heading" : "" }, elements);
  });
  getElement("results").replaceChildren(...rows);
}

function updateRetakeHint() {
  const people = groupSittingsByPerson(loadAnswers());
  const name = foldName(getElement("name").value);
  getElement("retake-hint").hidden = !(name && people.has(name));
}

function downloadAnswers(answers, fileStem) {
  const csv = formatCsv([...computeAccuracyTable(answers), [], COLUMNS, ...answers]);
  const href = URL.createObjectURL(new Blob([csv], { type: "text/csv" }));
  createElement("a", { href, download: `${fileStem}.csv` }).click();
}

// Add all the answers in `file`, or none. Return an error message, or "" on success.
async function importFile(file) {
  let text;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    return `${file.name} is not UTF-8. Save it as "CSV UTF-8". 请另存为“CSV UTF-8”。`;
  }
  const rows = parseAnswerRows(text).filter((row) => row.some((cell) => cell.trim()));
  const answers = selectValidAnswers(rows);
  if (!answers.length) return `${file.name} holds no answers to this test. 此文件中没有本测试的答案。`;
  const invalidRow = rows.find((row) => !selectValidAnswers([row]).length);
  if (invalidRow) {
    return `${file.name} was not added, because this row does not answer this test. 未添加，此行不属于本测试：${invalidRow}`;
  }
  addAnswers(answers);
  return "";
}

async function importFiles(input) {
  const files = [...input.files];
  input.value = ""; // Otherwise choosing the same files again fires no event.
  const errors = [];
  for (const file of files) errors.push(await importFile(file));
  getElement("message").textContent = errors.filter(Boolean).join(" ");
  showResults();
}

function clearAnswers() {
  clearStoredData();
  getElement("message").textContent = "";
  endSitting();
}

getElement("start").onsubmit = (event) => {
  event.preventDefault();
  startSitting(getElement("name").value.trim());
};
getElement("name").oninput = updateRetakeHint;
getElement("next").onclick = finishRound;
getElement("quit").onclick = () => confirm("Quit and discard your answers? 退出并放弃答案？") && endSitting();
getElement("again").onclick = endSitting;
getElement("slow").onchange = updatePlaybackRate;
getElement("save-mine").onclick = () => downloadAnswers(listSittingAnswers(), `answers-${sitting.name}`);
getElement("save-all").onclick = () => downloadAnswers(loadAnswers(), "class-results");
getElement("clear").onclick = () => confirm("Clear all answers? 清除所有答案？") && clearAnswers();
getElement("files").onchange = (event) => importFiles(event.target);
addEventListener("storage", showResults);
history.scrollRestoration = "manual";
showCurrentScreen();
