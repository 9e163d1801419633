// Shows the page that the address names.
import { onTokenNeeded, saveToken } from './api/token.js';
import { amend, onAddress } from './lib/address.js';
import { startPage } from './start/page.js';
import { tracePage } from './trace/page.js';
import { restoreTheme } from './ui/theme.js';
import { askForToken } from './ui/token-dialog.js';

/** @import { View } from './lib/address.js' */

/** @type {{ trace?: string, view: View, life: AbortController } | undefined} */
let shown;

restoreTheme();
onTokenNeeded(askForToken);
onAddress((place) => {
  if (place.token) {
    saveToken(place.token);
    amend({ token: undefined });
  }
  if (!shown || shown.trace !== place.trace) {
    shown?.life.abort();
    const life = new AbortController();
    const view = place.trace ? tracePage(place.trace, life.signal) : startPage(life.signal);
    shown = { trace: place.trace, view, life };
    document.title = place.trace ? `${place.trace} · tracehub` : 'tracehub';
    document.getElementById('page')?.replaceChildren(view.element);
  }
  shown.view.update?.(place);
});
