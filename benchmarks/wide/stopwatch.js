// Times an action from its input event until the page shows the result and has painted it.
// `text` must show `count` times within `selector`; with `rerun`, a script run must have begun and ended.
window.stopwatch = {
  start({ selector = '[data-testid="stMain"]', text = "", count = 1, rerun = true }) {
    const now = () => performance.timeOrigin + performance.now();
    const find = testId => document.querySelectorAll(`[data-testid="${testId}"]`);
    const listening = new AbortController();
    let ran = false;
    this.began = null;
    for (const type of ["click", "input", "change"])
      addEventListener(type, event => { this.began ??= performance.timeOrigin + event.timeStamp; },
        { capture: true, signal: listening.signal });

    const arrived = () => {
      const idle = find("stApp")[0].dataset.testScriptState === "notRunning";
      ran ||= !idle;
      if (!this.began || (rerun && !(ran && idle))) return false;
      const within = document.querySelector(selector);
      if (!within || (text && within.textContent.split(text).length <= count)) return false;
      return !find("stSkeleton").length && [...find("stEChartsChart")].every(chart => chart.querySelector("svg"));
    };

    this.result = new Promise(resolve => {
      const finish = result => { observer.disconnect(); listening.abort(); clearTimeout(limit); resolve(result); };
      const limit = setTimeout(() => finish(null), 60_000);
      const observer = new MutationObserver(() => {
        if (!arrived()) return;
        observer.disconnect();
        requestAnimationFrame(() => {
          const { port1, port2 } = new MessageChannel();  // a message sent in a frame arrives after its paint
          port1.onmessage = () => finish({ began: this.began, painted: now() });
          port2.postMessage(0);
        });
      });
      observer.observe(document, { childList: true, characterData: true, attributes: true, subtree: true });
    });
  },
};
