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

/** A mangled name's function, and the first name in its template. @param {string} mangled */
function unmangled(mangled) {
  const length = /\d+(?=[A-Za-z_])/g;
  let name = '';
  for (let end = 0, found; (found = length.exec(mangled));) {
    const start = length.lastIndex;
    const part = mangled.slice(start, start + Number(found[0]));
    if (name && found.index > end) {
      if (mangled[end] !== 'I') break;
      if (part.length > 2 && /^[A-Z][a-z]/.test(part)) return `${name}<${part}…>`;
    } else {
      name = part;
      end = start + part.length;
    }
    length.lastIndex = start + part.length;
  }
  return name || mangled;
}

/**
 * "void at::native::fill<c10::Half>(int)" is "fill<Half>". Plain names stay as they are.
 * @param {string | null} name
 */
export function shortName(name) {
  if (!name) return '(unnamed)';
  if (name.startsWith('_Z')) return unmangled(name);
  const frame = PYTHON_FRAME.exec(name.slice(-500));
  if (frame) return `${frame[3]} (${frame[1]}:${frame[2]})`;
  const isCall = /^\w+\(/.test(name) && name.length < 40; // such as "layer(3)"
  if (isCall || !CPP_FUNCTION.test(name)) return name.replace(/\.kd$/, '');
  const bare = name.replace(/^void /, '').replaceAll('(anonymous namespace)::', '');
  return outline(bare).replace(/\b\w+::| (?=>)/g, '') || name;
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
