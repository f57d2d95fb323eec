// Storage of the class's answers and of each tab's sitting. `test` holds the rounds.
// Every read goes to localStorage, so that all tabs agree.
const ANSWERS_KEY = `articulens-answers-${test.id}`;
const SITTING_KEY_PREFIX = `articulens-sitting-${test.id}`;
const LEGACY_KEY_PREFIX = "articulens-quiz-";
const CHECKSUM_MODULUS = 65521;

// Values that the browser refused to store. They last as long as the page.
const unstoredValues = new Map();

function callStorage(operation) {
  try {
    return operation();
  } catch {
    return undefined; // Storage is denied or full, or holds invalid JSON.
  }
}

function readValue(key) {
  return unstoredValues.get(key) ?? callStorage(() => JSON.parse(localStorage.getItem(key)));
}

function writeValue(key, value) {
  unstoredValues.set(key, value);
  callStorage(() => {
    localStorage.setItem(key, JSON.stringify(value));
    unstoredValues.delete(key);
  });
}

function listKeys(prefix) {
  return (callStorage(() => Object.keys(localStorage)) ?? []).filter((key) => key.startsWith(prefix));
}

function computeChecksum(text) {
  return new TextEncoder().encode(text).reduce((sum, byte) => (sum * 256 + byte) % CHECKSUM_MODULUS, 0);
}

// Return the rows that answer this test. Version 0.1 named each speaker after a directory.
function selectValidAnswers(rows) {
  const isComplete = (row) =>
    Array.isArray(row) && row.length === COLUMNS.length && row.every((cell) => typeof cell === "string");
  return (Array.isArray(rows) ? rows : []).filter(isComplete).flatMap((row) => {
    const [sittingId, name, group, speaker, ...labels] = row;
    const candidates = test.rounds.filter(
      (round) => String(round.group) === group && labels.every((label) => round.labels.includes(label)),
    );
    const round = sittingId.startsWith("s")
      ? candidates.find((round) => round.speakerChecksum === computeChecksum(speaker))
      : candidates.find((round) => round.speaker === speaker);
    return round ? [[upgradeSittingId(sittingId), name, group, round.speaker, ...labels]] : [];
  });
}

// Identifiers sort by time. Those of version 0.1 start with "s", and become ones that sort first.
const createSittingId = () => `t${Date.now().toString(36)}${Math.random().toString(36).slice(2, 6)}`;
const upgradeSittingId = (sittingId) => sittingId.replace(/^s/, "r");

// Return the answers that a page of version 0.1 stored for the same rounds. Its key depends on
// the bytes of its videos, so the rounds identify it.
function loadLegacyAnswers() {
  const clipCount = test.rounds.flatMap((round) => round.labels).length;
  return listKeys(LEGACY_KEY_PREFIX).flatMap((key) => {
    const rows = readValue(key);
    const answers = selectValidAnswers(rows);
    const clips = new Set(answers.map((answer) => JSON.stringify(answer.slice(2, 5))));
    return clips.size === clipCount && answers.length === rows.length ? answers : [];
  });
}

function loadAnswers() {
  const rows = readValue(ANSWERS_KEY);
  return rows ? selectValidAnswers(rows) : loadLegacyAnswers();
}

function addAnswers(answers) {
  const getKey = ([sittingId, , group, speaker, clip]) => JSON.stringify([sittingId, group, speaker, clip]);
  const answersByKey = new Map([...loadAnswers(), ...answers].map((answer) => [getKey(answer), answer]));
  writeValue(ANSWERS_KEY, [...answersByKey.values()]);
}

function clearStoredData() {
  for (const key of listKeys(SITTING_KEY_PREFIX)) localStorage.removeItem(key);
  unstoredValues.clear();
  writeValue(ANSWERS_KEY, []);
}

// sessionStorage holds only the identifier, so that Clear in any tab deletes the sitting.
const getSittingKey = () =>
  `${SITTING_KEY_PREFIX}-${callStorage(() => sessionStorage.getItem(SITTING_KEY_PREFIX))}`;

const loadSitting = () => readValue(getSittingKey());

function storeSitting(sitting) {
  callStorage(() => sessionStorage.setItem(SITTING_KEY_PREFIX, sitting.id));
  writeValue(getSittingKey(), sitting);
}

function deleteSitting() {
  unstoredValues.delete(getSittingKey());
  callStorage(() => localStorage.removeItem(getSittingKey()));
}
