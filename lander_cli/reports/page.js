// Joins the report's rows to the player and, under `lander review`, to the buttons that accept.

const rows = [...document.querySelectorAll(".row")], keys = [...reels.keys()];
const offers = new Map(Object.entries(JSON.parse($("offers")?.textContent ?? "{}")));
const accepted = new Set();
const pathsOf = (button) => (button.dataset.paths ? JSON.parse(button.dataset.paths) : [player.key]);
const isOpen = (path) => offers.get(path)?.possible && !accepted.has(path);
let busy = false;

function update() {
  for (const row of rows) {
    row.classList.toggle("shown", row.dataset.path === player?.key);
    row.classList.toggle("accepted", accepted.has(row.dataset.path));
  }
  for (const button of document.querySelectorAll(".accept")) {
    const paths = pathsOf(button);
    button.disabled = busy || !paths.some(isOpen);
    if (paths.length > 1) button.textContent = button.textContent.replace(/\d+/, paths.filter(isOpen).length);
    if (paths.length === 1) button.title = offers.get(paths[0])?.words ?? "";
  }
  if (!player?.key) return;
  $("flights").value = player.key;
  $("offer").textContent = accepted.has(player.key) ? "Accepted." : (offers.get(player.key)?.words ?? "");
  $("offer").hidden = !$("offer").textContent;
}

function confirmed(paths) {
  const dialog = $("confirm");
  dialog.querySelector("ul").replaceChildren(...paths.map((path) => element("li", {}, element("b", {}, path), ": ", offers.get(path).words)));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((done) => (dialog.onclose = () => done(dialog.returnValue === "yes")));
}

/** Returns a line for each flight that was not accepted. */
async function send(paths, flips) {
  try {
    const response = await fetch(`accept${location.search}`, { method: "POST", body: JSON.stringify({ edition: +$("offers").dataset.edition, paths, flips }) });
    const refusals = new Map(Object.entries(await response.json()));
    for (const path of paths) refusals.has(path) || accepted.add(path);
    return [...refusals].map(([path, why]) => `${path} ${why}`);
  } catch {
    return ["lander review does not answer. Start it again to see what is left."];
  }
}

async function accept(chosen) {
  const [flips, plain] = [true, false].map((wanted) => chosen.filter((path) => isOpen(path) && offers.get(path).flips === wanted));
  const [before, refused] = [accepted.size, []];
  busy = true;
  update();
  Object.assign($("notice"), { textContent: "Accepting…", hidden: !plain.length });
  if (plain.length) refused.push(...(await send(plain, false)));
  if (flips.length && (await confirmed(flips))) refused.push(...(await send(flips, true)));
  // Accepting can change what other flights need, so only a new report can say that all is well.
  const left = [...offers.keys()].filter(isOpen).length;
  const words = [`Accepted ${accepted.size - before}. ${left ? `Left on this page: ${left}.` : "Verifying again…"}`, ...refused];
  if (!left) location.reload();
  Object.assign($("notice"), { textContent: words.join("\n"), hidden: false, onclick: () => ($("notice").hidden = true) });
  busy = false;
  update();
}

for (const button of document.querySelectorAll(".accept")) button.onclick = () => accept(pathsOf(button));
update();

if (player) {
  const next = (by) => player.open(keys.at((keys.indexOf(player.key) + by) % keys.length));
  $("player").addEventListener("opened", update);
  $("flights").onchange = () => player.open($("flights").value).then(() => $("flights").blur());
  $("next").onclick = () => next(1);
  addEventListener("keydown", ({ key, target, ctrlKey, metaKey, altKey }) => {
    if (["n", "p"].includes((key = key.toLowerCase())) && !(ctrlKey || metaKey || altKey || target.matches("select"))) next(key === "n" ? 1 : -1);
  });
  for (const row of rows.filter(({ dataset }) => reels.has(dataset.path))) {
    row.querySelector("summary").onclick = () => row.dataset.path === player.key || player.open(row.dataset.path);
    row.querySelector(".watch").onclick = async () => {
      await player.open(row.dataset.path);
      $("watching").scrollIntoView({ block: "nearest" });
      player.playEnding();
    };
  }
  const { flight } = address();
  await (reels.has(flight) ? player.open(flight, address()) : player.open(keys[0]));
}
