// Talking to the studio's server, and telling the user when something goes wrong.
const TOKEN = new URLSearchParams(location.search).get("token");
const address = (route, query = {}) => `${route}?${new URLSearchParams({ ...query, token: TOKEN })}`;

// `body` is sent as it is if it is a Blob, and otherwise as JSON.
async function send(route, body = {}, query = {}) {
  const content = body instanceof Blob ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await fetch(address(route, query), { method: "POST", ...content }).catch(() => {
    throw new Error("The studio does not answer. Is 'spellplan studio' still running?");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  // This page had a valid token when it was loaded, so a 403 comes from a later start.
  const message = response.status === 403 ? "The studio was restarted. Open the new address that it printed." : error;
  throw Object.assign(new Error(message ?? `The studio failed (${response.status}); its terminal says why.`), { status: response.status });
}

const ask = async (...request) => (await send(...request)).json();

function tell(text, kind = "news") {
  const box = $("message");
  box.hidden = false;
  box.className = kind;
  box.firstChild.textContent = text;
  box.lastChild.onclick = () => (box.hidden = true);
  clearTimeout(box.timer);
  if (kind === "news") box.timer = setTimeout(() => (box.hidden = true), 6000);
}

addEventListener("unhandledrejection", ({ reason }) => tell(reason.message, "trouble"));

// One run of `work` at a time. Calls that come meanwhile lead to one more run.
function coalesced(work) {
  let running = null, wanted = false;
  const run = async () => {
    try {
      while (wanted) {
        wanted = false;
        await work().catch((error) => wanted || Promise.reject(error));
      }
    } finally {
      running = null;
    }
  };
  return () => {
    wanted = true;
    return (running ??= run());
  };
}

// Mark an element as busy while `work` runs. A button keeps the focus, and ignores clicks.
async function busy(element, work) {
  if (element.ariaBusy === "true") return;
  element.ariaBusy = "true";
  try {
    return await work();
  } finally {
    element.ariaBusy = "false";
  }
}
