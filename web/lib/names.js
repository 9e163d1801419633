// Long names, cut down to the part that tells them apart.

const PYTHON_FRAME = /^(?:.*\/)?([^/]+\.py|<[\w .]+>)\((\d+)\): (.+)$/;
const CPP_FUNCTION = /^void |^[\w:]+(<|\(.*\)( \[clone .*)?$)|^(\w+::)*\(anonymous namespace\)/;

/** Drops the parameter list, and template arguments inside others. @param {string} name */
function outline(name) {
  let kept = '';
  let depth = 0;
  for (const character of name) {
    if (character === '(' && depth === 0) break;
    if (character === '>') depth--;
    if (depth < 2) kept += character;
    if (character === '<' && ++depth === 2) kept += '…';
  }
  return kept;
}

/**
 * "void at::native::fill<c10::Half>(int)" is "fill<Half>". Plain names stay as they are.
 * @param {string | null} name
 */
export function shortName(name) {
  if (!name) return '(unnamed)';
  const frame = PYTHON_FRAME.exec(name.slice(-500));
  if (frame) return `${frame[3]} (${frame[1]}:${frame[2]})`;
  const isCall = /^\w+\(/.test(name) && name.length < 40; // such as "layer(3)"
  if (isCall || !CPP_FUNCTION.test(name)) return name.replace(/\.kd$/, '');
  const bare = name.replace(/^void /, '').replaceAll('(anonymous namespace)::', '');
  return outline(bare).replace(/\b\w+::/g, '') || name;
}

/** "step 17" and "step 18" are both "step". @param {string} name */
export const stemOf = (name) => name.replace(/(?<=[^\d\s#_:=-])[\s#_:=-]*\d+$/, '');

/** A number that depends on the name's stem alone. @param {string} name */
export function hashName(name) {
  const stem = stemOf(name);
  let hash = 0x811c9dc5;
  for (let i = 0; i < stem.length; i++) hash = Math.imul(hash ^ stem.charCodeAt(i), 0x01000193);
  return (hash ^ (hash >>> 15)) >>> 0;
}
