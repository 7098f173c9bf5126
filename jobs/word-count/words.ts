/** Letters and digits with their combining marks. An apostrophe counts only between two of them. */
const WORD = /[\p{L}\p{N}](?:[\p{L}\p{M}\p{N}]|'(?=[\p{L}\p{N}]))*/gu;
/** Soft hyphens, joiners and direction marks sit inside words unseen. The zero-width space does part words. */
const INVISIBLE = /(?!\u200b)\p{Cf}/gu;
/** Turkish dotless ı is left out: a trip through upper case would turn it into another letter, i. */
const NEEDS_FULL_FOLDING = /[^\p{ASCII}ı]+/gu;
const NOT_ASCII = /\P{ASCII}/u;

/** The words of a line, case-folded and in one Unicode form. */
export function wordsOf(line: string): string[] {
  if (!NOT_ASCII.test(line)) return line.toLowerCase().match(WORD) ?? [];
  const words = line.replace(INVISIBLE, '').replaceAll('’', "'").match(WORD) ?? [];
  return words.map(fold);
}

/** JavaScript has no case folding. Lower case alone keeps ß from ss and ς from σ; going through upper case joins them. */
function fold(word: string): string {
  return word
    .normalize()
    .toLowerCase()
    .replace(NEEDS_FULL_FOLDING, (letters) => letters.toUpperCase().toLowerCase())
    .normalize();
}
