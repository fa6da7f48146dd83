// The input box, which must lose nothing: not to a reload, a refusal, or a connection that has just died.
const part = name => document.querySelector(`[data-testid="${name}"]`);
const FAILED_UPLOAD = "\u2063";  // an invisible separator; see ui/web/failed_uploads.py

class Box {
  unheard = [];  // the messages that were sent, and that the server has not counted yet
  returned = new Set();
  held = false;  // the person pressed Send while the page was not listening
  clicking = false;  // we are pressing Send for them

  constructor(listening) {
    const sending = event => {
      if (!listening()) {
        this.held = true;
        event.preventDefault();
        event.stopPropagation();
      } else if (!part("stChatInputSubmitButton").disabled && !this.clicking) {
        const message = { text: this.field.value };
        this.unheard.push(message);
        this.nameFailedUploads(event);
        // On a touch screen, Enter may only have begun a new line.
        this.field.addEventListener("input", () => {
          if (this.field.value.length > message.text.length) this.unheard = this.unheard.filter(x => x !== message);
        }, { once: true, signal: AbortSignal.timeout(100) });
      }
    };
    document.addEventListener("keydown", event => {
      const plain = !(event.shiftKey || event.ctrlKey || event.metaKey || event.isComposing);
      if (event.key === "Enter" && plain && event.target === this.field) sending(event);
    }, true);
    document.addEventListener("click", event => {
      if (event.target.closest?.('[data-testid="stChatInputSubmitButton"]')) sending(event);
    }, true);
    try {
      this.putBack(sessionStorage.vitrinaDraft ?? "");
      this.filesLost = Boolean(sessionStorage.vitrinaFiles);
      sessionStorage.vitrinaDraft = sessionStorage.vitrinaFiles = "";
      addEventListener("pagehide", () => {
        sessionStorage.vitrinaDraft = this.field?.value ?? "";
        sessionStorage.vitrinaFiles = part("stFileChip") ? "some" : "";
      });
    } catch { /* no storage: a reload clears the box */ }
  }

  get field() { return part("stChatInputTextArea"); }

  // Streamlit leaves out a file that is too large or did not upload, and the server never hears of it.
  // So its name and Streamlit's reason travel at the end of the message's text.
  nameFailedUploads(event) {
    const chips = document.querySelectorAll('[data-testid="stChatInput"] [data-testid="stFileChip"][aria-invalid]');
    const notes = [...chips].map(chip => {
      const name = chip.querySelector('[data-testid="stFileChipName"]').title;
      return `${FAILED_UPLOAD}${name}${FAILED_UPLOAD}${chip.querySelector('[role="alert"]').textContent}${FAILED_UPLOAD}`;
    }).join("");
    if (!notes) return;
    this.write(this.field.value + notes);
    if (event.type === "click") {  // a longer text replaces the button, and the person's click would go with it
      event.stopPropagation();
      setTimeout(() => {
        this.clicking = true;
        part("stChatInputSubmitButton").click();
        this.clicking = false;
      });
    }
    setTimeout(() => {  // on a touch screen, Enter may not have sent the message
      if (this.field?.value.includes(notes)) this.write(this.field.value.replace(notes, ""));
    });
  }

  // `heard` counts the messages that this session has received, and `returned` holds those that it gives back.
  update({ session, heard, returned }) {
    if (session === this.session) this.unheard.splice(0, heard - this.heard);
    else if (this.session) this.filesLost = Boolean(part("stFileChip"));
    Object.assign(this, { session, heard });
    for (const [id, text] of Object.entries(JSON.parse(returned))) if (!this.returned.has(id)) {
      this.returned.add(id);
      this.putBack(text);
    }
  }

  // An upload belongs to its session, and Streamlit would send the message without it.
  reconnected() {
    const { held, filesLost } = this, unheard = this.unheard.splice(0);
    this.held = false;
    this.putBack(unheard.map(message => message.text).join("\n\n"));
    if (filesLost) document.querySelectorAll('[data-testid="stFileChipDeleteBtn"] button').forEach(x => x.click());
    else if (held && !unheard.length) part("stChatInputSubmitButton").click();
  }

  putBack(text) {
    const field = this.field;
    if (!text) return;
    if (!field) return void setTimeout(() => this.putBack(text), 50);
    this.write(field.value ? `${text}\n\n${field.value}` : text);
    field.focus();
  }

  write(text) {
    // React notices a new value only if it is set through the prototype.
    Object.getOwnPropertyDescriptor(HTMLTextAreaElement.prototype, "value").set.call(this.field, text);
    this.field.dispatchEvent(new Event("input", { bubbles: true }));
  }
}
