// Notes when Enter was pressed, and the frame in which each marker word first shows.
window.marks = {};
addEventListener("keydown", event => { if (event.key === "Enter") marks.enter = Date.now(); }, true);
new MutationObserver(changes => {
  for (const change of changes)
    for (const node of change.type === "childList" ? change.addedNodes : [change.target])
      for (const mark of node.textContent.match(/(FIRST|LAST)[0-9a-f]{8}/g) ?? [])
        requestAnimationFrame(() => { marks[mark] ??= Date.now(); });
}).observe(document, { childList: true, characterData: true, subtree: true });
