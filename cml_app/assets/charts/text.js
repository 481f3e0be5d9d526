// Measuring and wrapping Plotly's text, which may hold tags and entities.

export const LINE_SPACING = 1.3;

const ATOM = /<[^>]*>|&#?\w+;|./gsu;
const canvas = document.createElement("canvas").getContext("2d");

const linesOf = (text) => String(text).split("<br>");

/** Without the line breaks that `theme.wrapped` put between words. */
export const unwrapped = (text) => String(text).replace(/(?<=[ _/-])<br>/g, "");

export const textHeight = (text, size) => (text ? linesOf(text).length * size * LINE_SPACING : 0);

export class Ruler {
  constructor(family) {
    this.family = family;
  }

  width(text, size) {
    canvas.font = `${String(text).includes("<b>") ? "bold " : ""}${size}px ${this.family}`;
    const shown = (line) => line.replace(/<[^>]*>/g, "").replace(/&#?\w+;/g, "&");
    return Math.max(...linesOf(text).map((line) => canvas.measureText(shown(line).trimEnd()).width));
  }

  widest(texts, size) {
    return Math.max(0, ...texts.map((text) => this.width(text, size)));
  }

  /** In lines no wider than `room`. Past `mostLines` the middle gives way, since names often differ last. */
  wrap(text, size, room, mostLines = Infinity) {
    if (this.width(text, size) <= room && linesOf(text).length <= mostLines) return text;
    const fits = (atoms) => this.width(atoms.join(""), size) <= room * (text.includes("<b>") ? 0.94 : 1);
    const lines = linesOf(unwrapped(text)).flatMap((line) => breakLine(line.match(ATOM) ?? [], fits));
    if (lines.length > mostLines) {
      const rest = lines.splice(mostLines - 1).flat();
      const elided = (kept) => [...rest.slice(0, kept), "…", ...rest.slice(rest.length - (kept >> 1))];
      let kept = Math.floor((2 * rest.length) / 3);
      while (kept > 1 && !fits(elided(kept))) kept -= 1;
      lines.push(elided(kept));
    }
    return lines.map((atoms) => atoms.join("")).join("<br>");
  }

  /** Whether every word can stay whole in lines of this width. */
  wordsFit(text, size, room) {
    return this.widest(unwrapped(text).split(/(?<=[ _/-])/), size) <= room;
  }
}

function breakLine(atoms, fits) {
  const lines = [[]];
  for (const atom of atoms) {
    const line = lines.at(-1);
    if (line.length && !fits([...line, atom])) {
      const after = (marks) => line.findLastIndex((each) => marks.includes(each)) + 1;
      const cut = after(" ") || after("_/-");
      lines.push(cut ? line.splice(cut) : []);
    }
    lines.at(-1).push(atom);
  }
  return lines;
}
