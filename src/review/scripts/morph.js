// Brings a part of the page up to date in place, so that the focus, the scrolling and the folds stay.

/** @param {HTMLFormElement} form @returns {boolean} */
export function isBeingEdited(form) {
  const fields = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("input, textarea")]);
  return fields.some((field) => field.value !== field.defaultValue);
}

/** @param {Node} one @param {Node} other @returns {boolean} */
function isSameThing(one, other) {
  if (one instanceof Element && other instanceof Element) return one.tagName === other.tagName && one.id === other.id;
  return one.nodeType === other.nodeType;
}

/** @param {Node} old @param {Node} fresh @returns {void} */
export function morph(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  // It must also keep the row that it was begun from, or a save would replace one that was never seen.
  if (old instanceof HTMLFormElement && isBeingEdited(old)) return;
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || old.getAttribute(name) === value) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  const spare = [...old.childNodes];
  const kept = [...fresh.childNodes].map((wanted) => {
    const place = spare.findIndex((child) => isSameThing(child, wanted));
    if (place < 0) return wanted;
    const [child] = spare.splice(place, 1);
    morph(child, wanted);
    return child;
  });
  for (const child of spare) child.remove();
  // Moving an element takes the focus from it, so the others are moved round the one that has it.
  const focused = kept.findIndex((child) => child.contains(document.activeElement));
  if (kept.every((child, place) => old.childNodes[place] === child)) return;
  if (focused < 0) return old.replaceChildren(...kept);
  kept[focused].before(...kept.slice(0, focused));
  kept[focused].after(...kept.slice(focused + 1));
}
