// What only the browser can do: keep a visitor's secret, copy, download, follow a growing answer, ride out a lost
// connection, and report clicks on the plain buttons inside cards, which cost far less to draw than widgets.
// Streamlit calls this after each run of the script. ui/web/bridge.py is the other end, and puts box.js in front.
export default function ({ data, setTriggerValue }) {
  window.vitrina ??= new Bridge();
  window.vitrina.update(data, (action, value = "") => setTriggerValue("event", { action, value }));
}

class Bridge {
  // From a lost connection until the page has been drawn again. A restarted server would not hear a click in between.
  deaf = false;
  box = new Box(() => !this.deaf);
  tabs = new BroadcastChannel("vitrina");

  constructor() {
    document.addEventListener("click", event => this.clicked(event), true);
    // A stray click beside a dialog must not throw away what was typed in it.
    for (const type of ["pointerdown", "mousedown", "click"]) addEventListener(type, event => {
      const dialog = document.querySelector('[role="dialog"]:has(textarea)');
      if (dialog && !dialog.contains(event.target)) event.stopPropagation();
    }, true);
    // A download button drops the focus while it works, and Escape would then no longer reach its dialog.
    document.addEventListener("keydown", ({ key, target }) => {
      if (key === "Escape" && target === document.body) document.querySelector('[role="dialog"] [aria-label="Close"]')?.click();
    });
    this.tabs.onmessage = () => { if (!this.deaf) this.tell("another-tab"); };  // the run that follows notices it
    const app = part("stApp");
    new MutationObserver(() => {
      if (app.dataset.testConnectionState !== "CONNECTED") this.setDeaf(true);
      else if (this.answered && app.dataset.testScriptState === "notRunning") this.listenAgain();
    }).observe(app, { attributeFilter: ["data-test-connection-state", "data-test-script-state"] });
  }

  update(data, tell) {
    const fresh = data.session !== this.data?.session || data.run !== this.data.run;
    Object.assign(this, { data, tell });
    this.box.update(data);
    this.follow(data.follow);
    if (!fresh) return;
    if (data.secret) {
      let secret = data.secret;
      try { secret = localStorage.vitrinaSecret ??= secret; } catch { /* no storage: chats last as long as the tab */ }
      this.identifying = true;
      return tell("identify", secret);
    }
    if (this.identifying) this.tabs.postMessage("Another tab of this visitor has opened");
    this.identifying = false;
    if (this.deaf) this.answered = setTimeout(() => this.listenAgain(), 1000);  // a run that follows an answer goes on
    else this.report();
  }

  report() {
    if (this.box.filesLost) this.tell("files-lost");
    else this.sayWhenLoaded();
    this.box.filesLost = false;
  }

  setDeaf(deaf) {
    clearTimeout(this.answered);
    Object.assign(this, { deaf, answered: null });
    document.body.classList.toggle("v-deaf", deaf);
  }

  listenAgain() {
    if (!this.answered) return;
    this.setDeaf(false);
    this.box.reconnected();
    this.report();
  }

  // Each redraw, even of Streamlit's running icon, makes the widgets begin to load again. So the stream waits for this.
  sayWhenLoaded() {
    clearTimeout(this.loading);
    if (!this.data.loading) return;
    const loaded = this.box.field && document.querySelector(".st-key-stop button") && !document.querySelector('[data-testid*="Skeleton"]');
    if (loaded) this.tell("loaded");
    else this.loading = setTimeout(() => this.sayWhenLoaded(), 50);
  }

  clicked(event) {
    // The second click of a double click would land on whichever button has taken the place of the first.
    if (event.detail > 1 && event.target.closest?.('.st-key-controls .stButton, [class*="st-key-panel-"] .stButton, .v-queued, .v-chats')) {
      return event.stopPropagation();
    }
    if (innerWidth <= 768 && event.target.closest?.('.st-key-new-chat, [data-action="open"]')) {
      setTimeout(() => part("stSidebarCollapseButton").querySelector("button").click());  // it covers the chat
    }
    const button = event.target.closest?.(".v-button");
    if (!button) return;
    const read = name => decodeURIComponent(button.dataset[name] ?? "");
    if ("action" in button.dataset) this.tell(read("action"), read("value"));
    else if ("download" in button.dataset) download(read("download"), read("text"));
    else copy(button, read("copy") || button.nextElementSibling.textContent);
  }

  // `turn` names the last turn of a chat. A new one scrolls to the end, and stays there until the person scrolls up.
  follow(turn) {
    const page = part("stMain"), place = `${location.pathname} ${turn}`;
    if (place === this.followed && page === this.page) return;
    Object.assign(this, { followed: place, page });
    this.stopFollowing?.();
    if (!turn) return void (page.scrollTop = 0);
    let following = true, top = page.scrollTop;
    const growth = new ResizeObserver(() => { if (following) page.scrollTop = page.scrollHeight; });
    const listening = new AbortController(), options = { signal: listening.signal, passive: true };
    growth.observe(part("stMainBlockContainer"));
    page.addEventListener("scroll", () => {
      const atEnd = page.scrollHeight - page.scrollTop - page.clientHeight < 40;
      if (atEnd || page.scrollTop < top) following = atEnd;
      top = page.scrollTop;
    }, options);
    page.addEventListener("click", ({ target }) => {
      if (target.closest("summary, .st-key-earlier")) following = false;
    }, options);
    this.stopFollowing = () => { listening.abort(); growth.disconnect(); };
  }
}

function download(name, text) {
  const file = new Blob([text], { type: "application/octet-stream" });  // or the browser may add ".txt" to the name
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(file) });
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
