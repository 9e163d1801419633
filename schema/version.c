#include "schema/version.h"

#include <string.h>

const char *th_version_name(th_version version) {
    static const char *const names[TH_VERSION_COUNT] = {"3.0.0", "3.0.1", "3.0.2", "3.0.3",
                                                        "4.0.0"};
    return names[version];
}

bool th_version_parse(const char *text, th_version *version, th_error *error) {
    const char *major = text + (*text == 'v');
    for (th_version each = 0; each < TH_VERSION_COUNT; each++) {
        const char *name = th_version_name(each);
        if (strcmp(text, name) == 0 || (major[0] == name[0] && !major[1])) {
            *version = each;
            return true;
        }
    }
    return th_fail(error, TH_BAD_ARGUMENT, "unknown_schema",
                   "schema \"%.40s\" is not one that can be written: "
                   "use 3.0.0, 3.0.1, 3.0.2, 3.0.3 or 4.0.0",
                   text);
}
