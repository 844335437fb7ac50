// What is shown. All of it is in the address, so links, Back and a reload need nothing more.
const DEFAULTS = {
  tab: "findings", view: "files", metric: "", order: "falling", query: "",
  scope: -1, call: -1, object: -1, process: -1,
};
const state = { ...DEFAULTS };

// Each tab has a title, and a function that draws it into the element "tab-NAME". Features add to it.
const tabs = new Map();

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  for (const [name, usual] of Object.entries(DEFAULTS)) {
    const text = given.get(name) ?? usual;
    state[name] = typeof usual === "number" ? Number(text) : text;
  }
  if (!tabs.has(state.tab)) state.tab = DEFAULTS.tab;
  if (!data.scopes[state.scope]) state.scope = -1;
}

function addressWith(changes) {
  const changed = Object.entries({ ...state, ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return `#${new URLSearchParams(changed)}`;
}

const scopeAddress = (scope) => addressWith({ tab: "code", view: "files", query: "", call: -1, scope });
const scopeLink = (scope) => element("a", { href: scopeAddress(scope) }, fullLabel(scope));

function draw() {
  const tabBefore = document.body.dataset.tab;
  const focused = document.activeElement;
  readAddress();
  replace("tabs", [...tabs].map(([tab, { title }]) => element("a", {
    href: addressWith({ tab }), "aria-current": tab === state.tab ? "page" : undefined,
  }, title)));
  for (const tab of tabs.keys()) byId(`tab-${tab}`).hidden = tab !== state.tab;
  tabs.get(state.tab).draw();
  if (tabBefore !== state.tab) scrollTo(0, 0);
  document.body.dataset.tab = state.tab;
  // The link that led here may be gone, and the keyboard must have somewhere to go on from.
  if (!focused.checkVisibility()) {
    (tabs.get(state.tab).entry?.() ?? document.querySelector("[aria-current]")).focus({ preventScroll: true });
  }
}

// A step, such as a key that is typed, does not fill the history.
function go(changes, { isStep = false } = {}) {
  history[isStep ? "replaceState" : "pushState"](null, "", addressWith(changes));
  draw();
}
