// The server makes the pages. This fetches the one that the address names, once a second, and posts the controls.
const headers = { Authorization: `Bearer ${new URLSearchParams(location.search).get("token")}` };
const main = document.querySelector("main");
const toast = document.querySelector("#toast");
const pageName = () => (location.hash.slice(1) || "overview").split("-").slice(0, 2).join("-");
let shown = {};

async function ask(path, body) {
  try {
    const response = await fetch(path, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
    return await response.json();
  } catch {
    return { error: "The server does not answer. `ralphkit serve` starts it, with a new address." };
  }
}

function showState(state) {
  const badge = document.querySelector("#state");
  badge.textContent = state;
  badge.className = `badge ${state}`;
  for (const button of document.querySelectorAll("[data-when]")) button.hidden = !button.dataset.when.includes(state);
}

// What a person has opened or scrolled stays as it is.
function replacePage(html) {
  const places = [...main.querySelectorAll("details")].map((it) => [it.id, it.open, it.querySelector("pre")?.scrollTop]);
  main.innerHTML = html;
  for (const [id, open, top] of places) {
    const details = document.getElementById(id);
    if (details) details.open = open;
    details?.querySelector("pre")?.scrollTo(0, top);
  }
}

async function refresh() {
  const name = pageName();
  const { html, error, state } = await ask(`/pages/${encodeURIComponent(name)}`);
  const isNew = name !== shown.name;
  if (name !== pageName()) return;
  showState(state ?? "offline");
  document.body.dataset.page = name.split("-")[0];
  if (error) {
    main.replaceChildren(Object.assign(document.createElement("p"), { className: "card error", textContent: error }));
  } else if (isNew || (html !== shown.html && getSelection().isCollapsed)) {
    replacePage(html);
  } else return;
  shown = { name, html };
  if (isNew) (document.getElementById(location.hash.slice(1)) ?? document.body).scrollIntoView();
}

async function act(action, body) {
  const { message, error } = await ask(`/api/${action}`, body);
  toast.textContent = message ?? error;
  toast.hidden = false;
  clearTimeout(toast.timer);
  toast.timer = setTimeout(() => (toast.hidden = true), 5000);
  refresh();
  return error;
}

document.addEventListener("click", ({ target }) => {
  const wanted = target.closest("button")?.dataset ?? {};
  if (wanted.do) act(wanted.do, {});
  if ("close" in wanted) target.closest("dialog").close();
  if (wanted.ask) {
    const dialog = document.getElementById(wanted.ask);
    dialog.querySelector(".subject").textContent = wanted.item ?? "";
    dialog.querySelector(".error").textContent = "";
    if (wanted.item) dialog.querySelector("[name=item]").value = wanted.item;
    dialog.showModal();
  }
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  const value = (field) => ({ checkbox: field.checked, number: field.valueAsNumber })[field.type] ?? field.value;
  const body = Object.fromEntries([...form.elements].filter((it) => it.name && it.value).map((it) => [it.name, value(it)]));
  const error = await act(form.parentElement.id, body);
  form.querySelector(".error").textContent = error ?? "";
  toast.hidden = Boolean(error);
  if (!error) {
    form.reset();
    form.parentElement.close();
  }
});

addEventListener("hashchange", refresh);
(async function keepUp() {
  if (!document.hidden || !shown.name) await refresh();
  setTimeout(keepUp, 1000);
})();
