#include "server/commands/commands.h"

int main(int argc, char **argv) {
    return th_main(argc, argv);
}
