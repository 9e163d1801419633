// The parts of the viewer that need no page.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import * as format from '../../web/lib/format.js';
import { shortName } from '../../web/lib/names.js';

test('durations have three digits and a unit', () => {
  const texts = [0, 999, 1000, 84600, 999499, 999500, 7.2e12].map(format.duration);
  assert.deepEqual(texts, ['0 ns', '999 ns', '1.00 us', '84.6 us', '999 us', '1.00 ms', '7200 s']);
});

test('instants are exact, to the resolution asked for', () => {
  assert.equal(format.instant(1250000031), '1.250\u2009000\u2009031 s');
  assert.equal(format.instant(500000, 100000, 2000000), '0.5 ms');
  assert.equal(format.instant(20000, 10000), '20 us');
  assert.equal(format.instant(-7), '−7 ns');
});

test('long names keep what tells them apart, and plain ones stay', () => {
  const names = {
    'void at::native::fill<4, at::Fn<float, c10::Half> >(int, char*)': 'fill<4, Fn<…>>',
    'void (anonymous namespace)::scan(float*) [clone .kd]': 'scan',
    'ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)': 'ncclDevKernel_Generic',
    _ZN2ck6kentryILi1ENS_7RmsNormIfEEEEvv: 'kentry<RmsNorm…>',
    _Z5saxpyifPfS_: 'saxpy',
    'torch/nn/module.py(1501): _call_impl': '_call_impl (module.py:1501)',
  };
  for (const [name, short] of Object.entries(names)) assert.equal(shortName(name), short);
  for (const name of ['aten::mm', 'layer(3)', 'read (cold)', '<built-in method add>']) {
    assert.equal(shortName(name), name);
  }
});
