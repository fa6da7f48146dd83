// What only the browser can do: keep a visitor's secret, copy, download, follow a growing answer,
// and report clicks on the plain buttons inside cards, which cost far less to draw than widgets.
export default function ({ data, setTriggerValue }) {
  if (data.secret) {
    let secret = data.secret;
    try { secret = localStorage.vitrinaSecret ??= secret; } catch { /* no storage: chats last as long as the tab */ }
    setTriggerValue("event", { action: "identify", value: secret });
  }

  const listening = new AbortController();
  const listen = (target, type, handler) =>
    target.addEventListener(type, handler, { signal: listening.signal, passive: true });

  listen(document, "click", ({ target }) => {
    const button = target.closest?.(".v-button");
    if (!button) return;
    const read = name => decodeURIComponent(button.dataset[name] ?? "");
    if ("action" in button.dataset) setTriggerValue("event", { action: read("action"), value: read("value") });
    else if ("download" in button.dataset) download(read("download"), read("text"));
    else copy(button, read("copy") || button.nextElementSibling.textContent);
  });

  // A download button drops the focus while it works, and Escape would then no longer reach its dialog.
  listen(document, "keydown", ({ key, target }) => {
    if (key === "Escape" && target === document.body) document.querySelector('[role="dialog"] [aria-label="Close"]')?.click();
  });

  // `follow` names the last turn of a chat. A new one scrolls to the end, and stays there until the person scrolls up.
  const page = document.querySelector('[data-testid="stMain"]');
  let following = Boolean(data.follow), top = page.scrollTop;
  const growth = new ResizeObserver(() => { if (following) page.scrollTop = page.scrollHeight; });
  if (following) {
    growth.observe(page.querySelector('[data-testid="stMainBlockContainer"]'));
    listen(page, "scroll", () => {
      const atEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 40;
      if (atEnd || page.scrollTop < top) following = atEnd;
      top = page.scrollTop;
    });
    listen(page, "click", ({ target }) => { if (target.closest("summary, .st-key-earlier")) following = false; });
  } else page.scrollTop = 0;

  return () => { listening.abort(); growth.disconnect(); };
}

function download(name, text) {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(new Blob([text])) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function copy(button, text) {
  const label = button.dataset.label ??= button.textContent;
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "The browser refused";  // it allows copying only over HTTPS and on localhost
  }
  setTimeout(() => { button.textContent = label; }, 1500);
}
