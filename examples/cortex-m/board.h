#ifndef BOARD_H
#define BOARD_H

/* To the debugger's or the emulator's console. */
void board_print(const char *text);

#endif
