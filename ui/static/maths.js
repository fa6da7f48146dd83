// Streamlit removes MathML from HTML, so `packed` in ui/render/maths.py sends each formula in an attribute, after
// checking it. This puts it back before the browser paints.
function unpackMaths() {
  for (const holder of document.querySelectorAll(".v-maths > [data-mathml]")) {
    holder.innerHTML = holder.dataset.mathml;
    delete holder.dataset.mathml;
  }
}

if (!window.vitrinaMaths) {
  window.vitrinaMaths = new MutationObserver(unpackMaths);
  window.vitrinaMaths.observe(document.body, { childList: true, subtree: true });
  unpackMaths();
}
