// Uploads: the drop zone, and a line for each file on its way.
import { ApiError } from '../api/client.js';
import { traceName, upload } from '../api/upload.js';
import { link } from '../lib/address.js';
import { fill, h } from '../lib/dom.js';
import * as format from '../lib/format.js';
import { button, dropdown, failure, iconButton, progressBar } from '../ui/controls.js';
import { icon } from '../ui/icons.js';
import { toastError } from '../ui/toast.js';

/** @import { Parameters, Row } from '../api/types.js' */

const SCHEMAS = [
  { value: '', label: 'Automatic' },
  ...['3.0.0', '3.0.1', '3.0.2', '3.0.3', '4.0.0'].map((value) => ({
    value,
    label: `rocpd ${value}`,
  })),
];

/** Files go one by one, since the server has few slots for uploads. */
let queue = Promise.resolve();

/**
 * @param {() => void} onStored
 * @param {AbortSignal} life
 */
export function uploader(onStored, life) {
  const schema = dropdown('Schema', SCHEMAS, '');
  schema.title = 'Automatic keeps a rocpd file as it is, and turns anything else into 3.0.0';
  const lines = h('div', 'uploads');
  /** @param {FileList | null | undefined} files */
  const send = (files) => {
    for (const file of files ?? []) lines.append(uploadLine(file, schema.value, onStored));
  };
  const picker = h('input', { type: 'file', multiple: true, hidden: true });
  picker.onchange = () => {
    send(picker.files);
    picker.value = '';
  };
  const zone = h(
    'div',
    'drop-zone',
    icon('upload'),
    h(
      'div',
      'spacer',
      h('strong', '', 'Drop traces anywhere on this page'),
      h('p', 'muted', 'rocpd, PyTorch or Chrome JSON, .rpd or records; plain, gzip or zstd'),
    ),
    h('label', 'muted', 'Schema', schema),
    button('Choose files', () => picker.click(), { kind: 'primary' }),
    picker,
  );
  const element = h('section', { hidden: true }, zone, lines);

  /** @param {DragEvent} event */
  const onDrag = (event) => {
    event.preventDefault();
    zone.classList.toggle('over', event.type === 'dragover');
    if (event.type !== 'drop') return;
    if (!element.hidden) send(event.dataTransfer?.files);
    else toastError(new Error('Uploading needs a write token, on a server that allows it.'));
  };
  for (const type of /** @type {const} */ (['dragover', 'dragleave', 'drop'])) {
    addEventListener(type, onDrag, { signal: life });
  }
  return element;
}

/**
 * @param {File} file
 * @param {string} schema
 * @param {() => void} onStored
 */
function uploadLine(file, schema, onStored) {
  const name = traceName(file.name);
  const transfer = new AbortController();
  const status = h('div', 'upload-status');
  const dismiss = iconButton('close', 'Dismiss', () => {
    transfer.abort();
    line.remove();
  });
  /** @type {HTMLElement} */
  const line = h('div', 'card upload', h('strong', '', name), status, dismiss);

  /** @param {number} share */
  const showProgress = (share) => {
    const sending = share < 1;
    const sent = `${format.bytes(share * file.size)} of ${format.bytes(file.size)}`;
    fill(
      status,
      progressBar('Upload', sending ? share : null),
      h('span', 'muted', sending ? sent : 'Checking and storing'),
    );
  };
  /** @param {Parameters} parameters */
  const attempt = async (parameters) => {
    if (transfer.signal.aborted) return;
    try {
      fill(status, ...stored(await upload(name, file, parameters, showProgress, transfer.signal)));
      onStored();
    } catch (error) {
      const mend = mendFor(error);
      fill(
        status,
        failure(/** @type {Error} */ (error)),
        mend && button(mend.label, () => enqueue({ ...parameters, ...mend.parameters })),
      );
    }
  };
  /** @param {Parameters} parameters */
  const enqueue = (parameters) => {
    showProgress(0);
    queue = queue.then(() => attempt(parameters));
  };
  enqueue({ schema });
  return line;
}

/** @param {Row} reply */
function stored({ id, warnings = [] }) {
  /** @param {Row} warning */
  const describe = ({ detail, count }) => h('li', '', `${detail} (${format.count(count)})`);
  const summary = h('summary', '', format.plural(warnings.length, 'warning'));
  return [
    h('span', 'state ready', 'Stored'),
    h('a', { href: link({ trace: id }) }, 'Open'),
    warnings.length > 0 && h('details', '', summary, h('ul', '', ...warnings.map(describe))),
  ];
}

/** The second try that would get past a refusal. @param {unknown} error */
function mendFor(error) {
  if (!(error instanceof ApiError)) return undefined;
  if (error.status === 409) return { label: 'Replace it', parameters: { overwrite: true } };
  if (!error.message.includes('lossy')) return undefined;
  return { label: 'Accept the loss', parameters: { lossy: true } };
}
