// Returns the visible texts whose contrast is under 4.5 to 1, or that reach past the window's edge.
const channels = (text) => text.match(/[\d.]+/g).map(Number);

function backgroundOf(node) {
  if (!node) return [255, 255, 255];
  const [red, green, blue, alpha = 1] = channels(getComputedStyle(node).backgroundColor);
  const behind = alpha < 1 ? backgroundOf(node.parentElement) : [0, 0, 0];
  return [red, green, blue].map((value, i) => alpha * value + (1 - alpha) * behind[i]);
}

function luminance(color) {
  const linear = color.map((value) => (value <= 10 ? value / 3294 : ((value / 255 + 0.055) / 1.055) ** 2.4));
  return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05;
}

function isUnreadable(node) {
  const style = getComputedStyle(node);
  const ratio = luminance(channels(node instanceof SVGElement ? style.fill : style.color)) / luminance(backgroundOf(node));
  return Math.max(ratio, 1 / ratio) < 4.5 || node.getBoundingClientRect().right > document.documentElement.clientWidth;
}

const hasOwnText = (node) => [...node.childNodes].some((child) => child.nodeType === Node.TEXT_NODE && child.data.trim());

window.unreadable = [...document.querySelectorAll("body *")]
  .filter((node) => hasOwnText(node) && node.checkVisibility() && isUnreadable(node))
  .map((node) => node.textContent);
