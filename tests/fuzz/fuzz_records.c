/* Records print as text that reads back the same, and what the writer takes can be read. */
#include "tests/fuzz/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_import(data, size, TH_FORMAT_RECORDS);
    return 0;
}
