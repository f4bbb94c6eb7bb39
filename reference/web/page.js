// Connects the page to the references in lib.rs.

/** Several times the largest game that the rules allow. */
const LARGEST_FILE = 16 << 20;
/** A longer file is played, but not shown, which would stall the page. */
const LARGEST_SHOWN = 100_000;
/** The pieces of the dialogue that stay on the screen. */
const MOST_PIECES = 40;
const GOES_ON = 0;
const PLAYER_WON = 1;
const BAD_ARGUMENTS = 84;

/**
 * @template {HTMLElement} Kind
 * @param {string} id @param {new () => Kind} kind @returns {Kind}
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page lacks #${id}.`);
  return found;
}

const encoded = element("code", HTMLScriptElement).text;
const { instance } = await WebAssembly.instantiate(Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0)));
const memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
const functions = /** @type {Record<string, (length?: number) => number>} */ (instance.exports);

/** @param {string} name @param {Uint8Array | string} given @returns {{code: number, text: string}} */
function call(name, given) {
  const bytes = typeof given === "string" ? new TextEncoder().encode(given) : given;
  // Each call may grow the memory, and so replace its buffer.
  const start = functions.buffer(bytes.length);
  new Uint8Array(memory.buffer, start, bytes.length).set(bytes);
  const code = functions[name]();
  const length = functions.buffer_length();
  return { code, text: new TextDecoder().decode(new Uint8Array(memory.buffer, functions.buffer(length), length)) };
}

/** @param {string} id @param {string} text @param {boolean} isGood @returns {void} */
function tell(id, text, isGood) {
  const output = element(id, HTMLOutputElement);
  output.textContent = text;
  output.className = isGood ? "good" : "bad";
}

/** @returns {void} */
function setUpCardGame() {
  const [game, picker] = [element("game", HTMLTextAreaElement), element("file", HTMLInputElement)];
  const section = element("cards", HTMLElement);

  /** @param {Uint8Array | string} content @param {string} [name] @returns {void} */
  function play(content, name) {
    const { code, text } = call("card_game", content);
    const answer = code === 0 ? `Cards in the bin: ${text}` : text;
    tell("answer", name ? `${name} — ${answer}` : answer, code === 0);
  }

  /** @param {File | undefined} file @returns {Promise<void>} */
  async function open(file) {
    if (!file) return;
    section.scrollIntoView({ block: "nearest" });
    game.value = "";
    if (file.size > LARGEST_FILE) return tell("answer", `${file.name} has over 16 MiB, which no game needs. Choose another file.`, false);
    const content = await file.arrayBuffer().catch(() => undefined);
    if (!content) return tell("answer", `${file.name} cannot be read. Choose one .game file.`, false);
    if (file.size <= LARGEST_SHOWN) game.value = new TextDecoder().decode(content);
    play(new Uint8Array(content), file.name);
  }

  game.addEventListener("input", () => (game.value ? play(game.value) : tell("answer", "", true)));
  element("example", HTMLButtonElement).addEventListener("click", () => {
    game.value = element("example-game", HTMLScriptElement).text.trimStart();
    play(game.value);
  });
  element("choose", HTMLButtonElement).addEventListener("click", () => picker.click());
  picker.addEventListener("change", async () => {
    await open(picker.files?.[0]);
    // So that the same file can be chosen again once it is mended.
    picker.value = "";
  });
  document.addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    section.classList.add("target");
  });
  document.addEventListener("dragleave", () => section.classList.remove("target"));
  document.addEventListener("drop", (event) => {
    section.classList.remove("target");
    if (!event.dataTransfer?.files.length) return;
    event.preventDefault();
    open(event.dataTransfer.files[0]);
  });
}

/** @returns {void} */
function setUpMatchstick() {
  const [screen, typed] = [element("screen", HTMLPreElement), element("typed", HTMLInputElement)];
  const move = element("move", HTMLFormElement);

  /** @param {{code: number, text: string}} reply @returns {void} */
  function show({ code, text }) {
    screen.append(text);
    while (screen.childNodes.length > MOST_PIECES) screen.firstChild?.remove();
    screen.scrollTop = screen.scrollHeight;
    element("prompt", HTMLSpanElement).textContent = text.slice(text.lastIndexOf("\n") + 1);
    move.hidden = code !== GOES_ON;
    if (code === GOES_ON) tell("result", "", true);
    else if (code === BAD_ARGUMENTS) tell("result", "Give whole numbers: 2 to 99 lines, and at least 1 match.", false);
    else tell("result", code === PLAYER_WON ? "You won." : "The computer won.", code === PLAYER_WON);
  }

  /** @returns {void} */
  function start() {
    screen.replaceChildren();
    show(call("matchstick_start", ["lines", "most"].map((id) => element(id, HTMLInputElement).value).join(" ")));
  }

  element("setup", HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    start();
    typed.focus();
  });
  move.addEventListener("submit", (event) => {
    event.preventDefault();
    const echo = document.createElement("kbd");
    echo.textContent = `${typed.value}\n`;
    typed.value = "";
    screen.append(echo);
    show(call("matchstick_type", echo.textContent));
    typed.focus();
  });
  start();
}

setUpCardGame();
setUpMatchstick();
element("trouble", HTMLParagraphElement).hidden = true;
