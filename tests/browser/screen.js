// What a tab shows, as data. Evaluated in the page.
() => {
  const all = (selector, root = document) => [...root.querySelectorAll(selector)].filter(each => each.checkVisibility());
  const part = name => document.querySelector(`[data-testid="${name}"]`);
  const sidebar = part("stSidebar"), main = part("stMainBlockContainer");
  if (!sidebar || !main) return null;
  const field = label => all(`input[aria-label$="${label}"]`, sidebar)[0]?.value;
  const switches = Object.fromEntries(all('[data-testid="stCheckbox"]', sidebar).map(
    box => [box.innerText.split("\n")[0].trim(), box.querySelector("input").checked]));
  const { "Step mode": stepping, ...tools } = switches;
  const app = part("stApp").dataset;
  return {
    chat: new URLSearchParams(location.search).get("chat"),
    page: location.pathname.slice(1) || "chat",
    setup: { provider: field("Provider"), model: field("Model"), assistant: field("Assistant"), stepping, tools },
    prompt: all("textarea", sidebar)[0]?.value,
    listed: all('[data-action="open"]', sidebar).map(row => row.dataset.value),
    questions: all(".v-question", main).map(question => question.innerText),
    queued: all(".v-queued .v-text", main).map(message => message.innerText),
    results: all(".v-head:is(.v-done, .v-failed, .v-denied, .v-stopped)", main).length,
    positions: all(".st-key-controls .stButton", main).flatMap(  // what their keys name
      button => button.parentElement.className.match(/([0-9a-f]{16})-(\d+)/)?.slice(1).join(".") ?? []),
    versions: all(".v-versions span", main).map(count => count.innerText),
    buttons: [...all("button", main), ...all(".st-key-stop button")].map(
      button => button.getAttribute("aria-label") || button.innerText.trim().split("\n").pop()),
    text: main.innerText,
    box: part("stChatInputTextArea")?.value,
    dialog: Boolean(document.querySelector('[role="dialog"]')),
    broken: Boolean(part("stException")),
    live: app.testConnectionState === "CONNECTED" && !document.body.classList.contains("v-deaf"),
    running: app.testScriptState !== "notRunning",
  };
}
